package when

import (
	"strings"
	"testing"
	"time"
)

var now = time.Date(2027, 1, 2, 9, 0, 0, 500, time.FixedZone("", 3600))

func TestTime(t *testing.T) {
	for want, texts := range map[string][]string{
		"2027-01-02 13:00:00 UTC+01:00": {"4h", "4H", " 4 hours ", "240m", "3h 60min", "４ｈ"},
		"2027-01-02 10:30:00 UTC+01:00": {"1.5h", "1h30m"},
		"2027-02-01 09:00:00 UTC+01:00": {"30d", "4w2d", "30\u00a0days"},
		"2027-03-01 23:59:59 UTC+01:00": {"2027-03-01", "2027/3/1", "1 March 2027", "mar 1, 2027", "1-Mar-2027", "01.03.2027", "2027年3月1日"},
		"2027-03-31 23:59:59 UTC+01:00": {"31/03/2027", "3/31/2027", "31.3.2027"},
		"2027-03-03 17:00:00 UTC+01:00": {"03/03/2027 5:00 PM"},
		"2027-03-01 17:00:00 UTC+01:00": {
			"2027-03-01 17:00", "2027-03-01T17:00:00", "2027-03-01 5:00 pm", "2027-03-01T16:00:00Z", "2027-03-01t16:00:00.250z",
			"2027-03-01 16:00 UTC", "2027-03-01T21:30:00+05:30", "2027-03-01 11:00 -05", "2027-03-01 17:00:00 UTC+01:00",
		},
	} {
		for _, text := range texts {
			if got, err := Time(text, now); err != nil || Format(got) != want {
				t.Errorf("Time(%q) = %s, %v; want %s", text, Format(got), err, want)
			}
		}
	}
}

func TestTimeRefuses(t *testing.T) {
	for want, texts := range map[string][]string{
		"day or the month": {"03/01/2027", "1.3.27", "31/03/27"},
		"minutes or month": {"3M"},
		"not a length":     {"3mo", "4h30", "2 fortnights"},
		"100 years":        {"0s", "101y", strings.Repeat("9", 400) + "d"},
		"not a date":       {"", "30", "-4h", "2027-02-30", "2027-03-01 25:00", "2027-03-01 17:00 EST", "2027-03-01T17:00:00+99:99", "soon"},
		"1970 and 9999":    {"0001-01-01T00:00:00Z", "9999-12-31 23:00 -05:00"},
	} {
		for _, text := range texts {
			if got, err := Time(text, now); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("Time(%q) = %s, %v; want an error with %q", text, got, err, want)
			}
		}
	}
}

func TestSpan(t *testing.T) {
	for length, want := range map[time.Duration]string{
		5 * time.Second: "5s", 10 * time.Minute: "10m", 8*time.Hour - time.Second: "8h", 90 * time.Minute: "1h30m", 76 * time.Hour: "3d4h",
	} {
		if got := Span(length); got != want {
			t.Errorf("Span(%s) = %s, want %s", length, got, want)
		}
	}
}

func FuzzTime(f *testing.F) {
	f.Add("1h30m")
	f.Add("2027-03-01T21:30:00+05:30")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Time(text, now)
		if err != nil {
			return
		}
		if back, err := Date(Format(got.UTC()), time.UTC); err != nil || !back.Equal(got) || got.IsZero() {
			t.Errorf("Time(%q) = %s, which reads back as %s, %v", text, got, back, err)
		}
	})
}
