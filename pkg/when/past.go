package when

import (
	"strings"
	"time"
)

// Past reads one end of a period that is looked back on: a Date in now's time zone, or a Duration ago.
// The period includes all of a day or a second that is named, so isEnd says which moment of it is meant.
func Past(text string, now time.Time, isEnd bool) (time.Time, error) {
	text = strings.TrimSuffix(tidy(text), " ago")
	if length, err := Duration(text); err == nil {
		return now.Add(-length), nil
	}
	t, err := Time(text, now)
	switch {
	case err != nil:
		return time.Time{}, err
	case isEnd:
		return t.Add(time.Second - time.Nanosecond), nil
	case strings.Contains(text, ":"):
		return t, nil
	}
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location()), nil
}
