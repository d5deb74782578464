package safetext

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"爱丽丝 O'Neil":         "爱丽丝 O'Neil",
		"می\u200cخواهم":      "می\u200cخواهم",
		"a\x1b[2Jb":          `a\x1b[2Jb`,
		"a\r\nb\tc":          `a\r\nb\tc`,
		"\u009b31m\u202egpj": `\u009b31m\u202egpj`,
		"a\x9bb":             "a\ufffdb",
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
	if got, want := Lines("a\x07\nb"), "a\\a\nb"; got != want {
		t.Errorf("Lines = %q, want %q", got, want)
	}
}

func TestCell(t *testing.T) {
	for text, want := range map[string]string{
		"":          "",
		"a=b; c-d":  "a=b; c-d",
		"=1+1":      "'=1+1",
		"+86 138":   "'+86 138",
		"-2":        "'-2",
		"@SUM(A1)":  "'@SUM(A1)",
		"  =1":      "'  =1",
		"＝1":        "'＝1",
		"\t=1":      `\t=1`,
		`a;=1;"=2"`: `a;'=1;'"=2"`,
	} {
		if got := Cell(text); got != want {
			t.Errorf("Cell(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("=a\x1b\u009b\u202e;+\x7f\xff")
	f.Fuzz(func(t *testing.T, text string) {
		cell := Cell(text)
		if !utf8.ValidString(cell) || strings.ContainsFunc(cell, active) || formula.MatchString(cell) {
			t.Errorf("Cell(%q) = %q", text, cell)
		}
		if !utf8.ValidString(text) {
			return
		}
		encoded, err := json.Marshal(text)
		if err != nil {
			t.Fatal(err)
		}
		var back string
		safe := JSON(string(encoded))
		if err := json.Unmarshal([]byte(safe), &back); err != nil || back != text || strings.ContainsFunc(safe, active) {
			t.Errorf("JSON(%s) = %s: %v", encoded, safe, err)
		}
	})
}
