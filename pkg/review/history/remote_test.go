package history

import (
	"bytes"
	"os"
	"testing"
)

func TestAStoredRoleInAMemberComesBackWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/remote-v1.jsonl")
	must(t, err)
	page := Page{Lines: stored}
	var again []byte
	must(t, page.Spans(func(span *Span) {
		if span.Member != "prod" || span.Where != "web,preview-*" || span.Unknown != nil {
			t.Errorf("have %+v", span)
		}
		again, err = AppendLine(again, span)
		must(t, err)
	}))
	if !bytes.Equal(again, stored) {
		t.Errorf("have %s", again)
	}
}
