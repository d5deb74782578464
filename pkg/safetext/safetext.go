// Package safetext keeps people's text from acting as anything but text in a terminal or a spreadsheet.
package safetext

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// active reports whether a terminal would obey the character rather than show it. Joiners and
// direction marks stay: names in many scripts need them, and they reorder nothing around them.
func active(r rune) bool {
	return unicode.IsControl(r) || '\u2028' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

func replace(text string, escape func(rune) string) string {
	text = strings.ToValidUTF8(text, string(unicode.ReplacementChar))
	if !strings.ContainsFunc(text, active) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	kept := 0
	for i, r := range text {
		if active(r) {
			out.WriteString(text[kept:i])
			out.WriteString(escape(r))
			kept = i + utf8.RuneLen(r)
		}
	}
	out.WriteString(text[kept:])
	return out.String()
}

// Line returns text that takes one line of a terminal. Control characters and direction overrides
// appear as escapes, such as \n and \x1b.
func Line(text string) string {
	return replace(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

// Lines is Line for a message whose line breaks are meant.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// JSON returns an equal JSON document without the active characters that encoding/json lets through.
func JSON(document string) string {
	// Most documents are plain ASCII, and a large report has a hundred megabytes.
	plain := 0
	for plain < len(document) && document[plain] < unicode.MaxASCII {
		plain++
	}
	if plain == len(document) {
		return document
	}
	return replace(document, func(r rune) string {
		if r < ' ' { // Only ever between values: inside a string it is escaped already.
			return string(r)
		}
		return fmt.Sprintf(`\u%04x`, r)
	})
}

// A spreadsheet that expects semicolons starts a new cell at each one, whatever the quoting.
var formula = regexp.MustCompile(`(^|;)([\pZ"]*[-=+@－＝＋＠])`)

// Cell is Line for a CSV field: an apostrophe goes before whatever a spreadsheet would take for a formula.
func Cell(text string) string {
	text = Line(text)
	if !strings.Contains(text, ";") && (text == "" || text[0] < unicode.MaxASCII && !strings.ContainsAny(text[:1], ` "-=+@`)) {
		return text // Most cells, and a large report has millions.
	}
	return formula.ReplaceAllString(text, "$1'$2")
}
