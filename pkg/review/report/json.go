package report

import (
	"bytes"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kuberoster/roster/pkg/safetext"
)

// WriteJSON writes the report as one JSON document.
func (r *Report) WriteJSON(out io.Writer) error {
	return r.encode(out, func(w *bytes.Buffer, piece string) { w.WriteString(piece) })
}

// WriteYAML writes the same document as WriteJSON.
func (r *Report) WriteYAML(out io.Writer) error { return r.encode(out, writeAsYAML) }

// encode hands write the indented JSON, in pieces that hold whole values on their lines.
func (r *Report) encode(out io.Writer, write func(*bytes.Buffer, string)) error {
	head, err := indented(r, "")
	if err != nil {
		return err
	}
	var buffer bytes.Buffer
	send := func(piece string) error {
		write(&buffer, piece)
		_, err := buffer.WriteTo(out)
		return err
	}
	// The head ends with an empty list of subjects, which the first subject opens.
	const end = "]\n}"
	before, after := strings.TrimSuffix(head, end)+"\n    ", head
	for holder := range r.Holders {
		piece, err := indented(holder, "    ")
		if err != nil {
			return err
		}
		if err := send(before + piece); err != nil {
			return err
		}
		before, after = ",\n    ", "\n  "+end
	}
	return send(after + "\n")
}

func indented[T any](value *T, prefix string) (string, error) {
	text, err := json.Marshal(value, jsontext.WithIndent("  "), jsontext.WithIndentPrefix(prefix), jsontext.AllowInvalidUTF8(true))
	return safetext.JSON(string(text)), err
}

// YAML allows these three in a string only as escapes.
var escapeForYAML = strings.NewReplacer("\ufeff", `\ufeff`, "\ufffe", `\ufffe`, "\uffff", `\uffff`)

// writeAsYAML turns indented JSON into block YAML, line by line: it drops the brackets and commas, and puts
// a dash before each item. Strings keep their quotes. A YAML library builds a tree first, and takes
// many times as long. No list of a report holds a list, and no key needs quotes.
func writeAsYAML(w *bytes.Buffer, piece string) {
	if strings.Contains(piece, "\xef") {
		piece = escapeForYAML.Replace(piece)
	}
	opensItem := false
	for line := range strings.SplitSeq(piece, "\n") {
		text := strings.TrimLeft(line, " ")
		indent := line[min(2, len(line)-len(text)) : len(line)-len(text)]
		if text = strings.TrimSuffix(text, ","); len(text) <= 1 { // A bracket, or nothing.
			opensItem = text == "{" && line != text
			continue
		}
		key, value, _ := strings.Cut(text[1:], `"`)
		switch isMember := strings.HasPrefix(value, ": ") && !strings.HasSuffix(key, `\`); {
		case !isMember:
			w.WriteString(indent + "- " + text + "\n")
			continue
		case opensItem:
			w.WriteString(indent[2:] + "- ")
		default:
			w.WriteString(indent)
		}
		if opensItem = false; value == ": {" || value == ": [" {
			value = ":"
		}
		w.WriteString(key)
		w.WriteString(value)
		w.WriteByte('\n')
	}
}
