package peers

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// maxYAMLBytes is the most YAML that is parsed at once, which takes fifty times its size in memory.
// No cluster stores an object that large.
const maxYAMLBytes = 2 << 20

var (
	errTooLarge = fmt.Errorf("it is more than %d MiB of YAML, and no list as kubectl prints one; split it, or save it as JSON", maxYAMLBytes>>20)
	// itemsStart ends with the indentation of the first item.
	itemsStart = regexp.MustCompile(`(?m)^items: *\n( *)- `)
)

// documents yields each document of a YAML or JSON stream as JSON. An error is the last.
func documents(text string) iter.Seq2[json.RawMessage, error] {
	return func(yield func(json.RawMessage, error) bool) {
		parts := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
		for {
			part, err := parts.Read()
			var decoder interface{ Decode(any) error }
			switch {
			case errors.Is(err, io.EOF):
				return
			case err != nil:
			case len(part) <= maxYAMLBytes:
				decoder = yaml.NewYAMLOrJSONDecoder(bytes.NewReader(part), 4096)
			case yaml.IsJSONBuffer(part):
				decoder = json.NewDecoder(bytes.NewReader(part))
			default:
				if part, err = listToJSON(part); err == nil && !yield(part, nil) {
					return
				}
			}
			for decoder != nil && err == nil {
				var document json.RawMessage
				if err = decoder.Decode(&document); err == nil && !yield(document, nil) {
					return
				}
			}
			if err != nil && !errors.Is(err, io.EOF) {
				yield(nil, err)
				return
			}
		}
	}
}

// listToJSON converts a long list one item at a time.
func listToJSON(list []byte) ([]byte, error) {
	start := itemsStart.FindSubmatchIndex(list)
	if start == nil {
		return nil, errTooLarge
	}
	dash, rest := list[start[2]:start[1]], list[start[2]:]
	out := []byte(`{"items":[`)
	for number := 1; bytes.HasPrefix(rest, dash); number++ {
		length := itemLength(rest, len(dash)-len("- "))
		item, err := toJSON(rest[:length])
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", number, err)
		}
		// Each item reads as a list of one.
		out, rest = append(append(out, item[1:len(item)-1]...), ','), rest[length:]
	}
	fields, err := toJSON(append(bytes.Clone(list[:start[0]]), rest...))
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(fields, []byte(`{"`)) {
		return nil, errTooLarge
	}
	return append(append(out[:len(out)-1], "],"...), fields[1:]...), nil
}

// itemLength measures the first item: up to the next line that is indented no more than its dash.
func itemLength(items []byte, indent int) (length int) {
	for line := range bytes.Lines(items) {
		text := bytes.TrimLeft(line, " ")
		if length > 0 && len(line)-len(text) <= indent && len(bytes.TrimSpace(text)) > 0 && text[0] != '#' {
			break
		}
		length += len(line)
	}
	return length
}

func toJSON(document []byte) ([]byte, error) {
	if len(document) > maxYAMLBytes {
		return nil, errTooLarge
	}
	return yaml.ToJSON(document)
}
