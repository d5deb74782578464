package when

import (
	"testing"
	"time"
)

func TestPast(t *testing.T) {
	now := time.Date(2030, 3, 10, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string][2]string{
		"30d":              {"2030-02-08 12:00:00 UTC+01:00", "2030-02-08 12:00:00 UTC+01:00"},
		"2 weeks ago":      {"2030-02-24 12:00:00 UTC+01:00", "2030-02-24 12:00:00 UTC+01:00"},
		"2030-03-01":       {"2030-03-01 00:00:00 UTC+01:00", "2030-03-01 23:59:59 UTC+01:00"},
		"2030-03-01 17:00": {"2030-03-01 17:00:00 UTC+01:00", "2030-03-01 17:00:00 UTC+01:00"},
	} {
		for i, isEnd := range []bool{false, true} {
			if have, err := Past(text, now, isEnd); err != nil || Format(have) != want[i] {
				t.Errorf("%s (end: %t): have %s, %v", text, isEnd, Format(have), err)
			}
		}
	}
	if _, err := Past("last month", now, false); err == nil {
		t.Error("last month was taken")
	}
}
