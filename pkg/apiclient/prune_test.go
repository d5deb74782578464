package apiclient

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func nested(depth int, inside string) string {
	return strings.Repeat("[", depth) + inside + strings.Repeat("]", depth)
}

func prune(t *testing.T, text string) string {
	t.Helper()
	whole, err := io.ReadAll(&pruner{ReadCloser: io.NopCloser(strings.NewReader(text))})
	bytewise, bytewiseErr := io.ReadAll(&pruner{ReadCloser: io.NopCloser(iotest.OneByteReader(strings.NewReader(text)))})
	if err != nil || bytewiseErr != nil || string(whole) != string(bytewise) {
		t.Fatalf("whole: %s, %v; a byte at a time: %s, %v", whole, err, bytewise, bytewiseErr)
	}
	return string(whole)
}

func TestOnlyWhatIsTooDeepIsPruned(t *testing.T) {
	brackets := `"\\\"` + strings.Repeat("{[", maxDepth) + `\\"`
	for text, want := range map[string]string{
		nested(maxDepth-1, brackets):                             nested(maxDepth-1, brackets),
		nested(maxDepth-1, `{"a":1},2`):                          nested(maxDepth-1, `{},2`),
		`{"a":` + nested(20_000, `"]]"`) + `,"isActive":false}1`: `{"a":` + nested(maxDepth-1, "") + `,"isActive":false}1`,
	} {
		if got := prune(t, text); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func FuzzPrune(f *testing.F) {
	f.Add(`{"a":["\"]",{"b":"\\"}]}`, uint8(maxDepth-2))
	f.Fuzz(func(t *testing.T, inside string, depth uint8) {
		text := nested(int(depth), inside)
		got := prune(t, text)
		if json.Valid([]byte(text)) && !json.Valid([]byte(got)) {
			t.Errorf("%s became %s", text, got)
		}
		if strings.Count(text, "[")+strings.Count(text, "{") < maxDepth && got != text {
			t.Errorf("%s is shallow, and became %s", text, got)
		}
	})
}
