// Package when reads dates and durations as people type them, and writes them back with the time zone.
package when

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

const (
	day = 24 * time.Hour
	// longest is well inside what a time.Duration holds.
	longest = 100 * 365 * day
)

var units = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
	"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": day, "day": day, "days": day,
	"w": 7 * day, "week": 7 * day, "weeks": 7 * day,
	"y": 365 * day, "year": 365 * day, "years": 365 * day,
}

var (
	term = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(\pL+) ?`)
	// A time of day, and perhaps a zone, at the end of a date.
	clock       = regexp.MustCompile(`[ T](\d{1,2}:\d\d(?::\d\d)?)(?:\.\d+)? ?([AP]M)? ?(Z|UTC|GMT|(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?)?$`)
	dayOrMonth  = regexp.MustCompile(`^(\d{1,2})[-/.](\d{1,2})[-/.](\d{2,4})\b`)
	dateLayouts = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2006年1月2日", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2 2006", "January 2 2006"}
)

// tidy folds full-width digits and odd spaces, which input methods and pasting bring in.
func tidy(text string) string { return strings.Join(strings.Fields(norm.NFKC.String(text)), " ") }

// Duration reads a length of time of at least a second, such as 4h, 30d, 1h30m or "2 weeks". A day is
// 24 hours and a year 365 days.
func Duration(text string) (time.Duration, error) {
	var seconds float64
	for rest := tidy(text); ; {
		match := term.FindStringSubmatch(rest)
		if match == nil || units[strings.ToLower(match[2])] == 0 {
			return 0, fmt.Errorf("%q is not a length of time; write one like 90m, 4h, 30d or 2w", text)
		}
		if match[2] == "M" {
			return 0, fmt.Errorf("%q could be minutes or months; write m for minutes, or a number of days like 90d", text)
		}
		number, _ := strconv.ParseFloat(match[1], 64) // Too many digits give +Inf, which is refused below.
		seconds += number * units[strings.ToLower(match[2])].Seconds()
		if rest = rest[len(match[0]):]; rest == "" {
			break
		}
	}
	if seconds < 1 || seconds > longest.Seconds() {
		return 0, fmt.Errorf("%q is not between a second and 100 years", text)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second), nil
}

// Time reads when something ends: a Date in now's time zone, or a Duration from now. The result may be
// in the past.
func Time(text string, now time.Time) (time.Time, error) {
	length, err := Duration(text)
	if err == nil {
		return now.Add(length).Truncate(time.Second), nil
	}
	end, dateErr := Date(text, now.Location())
	if dateErr != nil && term.MatchString(tidy(text)) && len(strings.Fields(text)) < 3 {
		return time.Time{}, err
	}
	return end, dateErr
}

// Date reads a date such as 2027-03-01 or "1 March 2027", perhaps with a time of day and an offset.
// With no offset it is in the location. With no time of day it is that day's last second: "until the
// 1st" includes the 1st.
func Date(text string, location *time.Location) (time.Time, error) {
	date := tidy(strings.ToUpper(strings.ReplaceAll(text, ",", " ")))
	if match := dayOrMonth.FindStringSubmatch(date); match != nil {
		a, _ := strconv.Atoi(match[1])
		b, _ := strconv.Atoi(match[2])
		dayFirst := strings.Count(match[0], ".") == 2 && b <= 12 // Wherever dots are used, the day comes first.
		if len(match[3]) < 4 || !dayFirst && a != b && max(a, b) <= 12 {
			return time.Time{}, fmt.Errorf("%q could have the day or the month first; write the year first, like 2027-03-01", text)
		}
		if !dayFirst {
			a, b = max(a, b), min(a, b)
		}
		date = fmt.Sprintf("%s-%d-%d%s", match[3], b, a, date[len(match[0]):])
	}
	timeLayout, timeOfDay := "15:04:05", "23:59:59"
	if match := clock.FindStringSubmatch(date); match != nil {
		date, timeOfDay = strings.TrimSuffix(date, match[0]), match[1]
		if strings.Count(timeOfDay, ":") == 1 {
			timeOfDay += ":00"
		}
		if match[2] != "" {
			timeLayout, timeOfDay = "3:04:05PM", timeOfDay+match[2]
		}
		if match[3] != "" {
			offset := strings.ReplaceAll(strings.TrimLeft(match[3], "ZUTCGM"), ":", "")
			timeLayout, timeOfDay = timeLayout+"-0700", timeOfDay+offset+"+0000"[len(offset):]
		}
	}
	for _, layout := range dateLayouts {
		t, err := time.ParseInLocation(layout+" "+timeLayout, date+" "+timeOfDay, location)
		if err != nil {
			continue
		}
		// The zero time means "never" to callers, and RFC 3339 has four digits for the year.
		if year := t.UTC().Year(); year < 1970 || year > 9999 {
			return time.Time{}, fmt.Errorf("%q is not between the years 1970 and 9999", text)
		}
		return t.In(location), nil
	}
	return time.Time{}, fmt.Errorf(`%q is not a date; write one like 2027-03-01, "2027-03-01 17:00" or 2027-03-01T17:00:00Z`, text)
}

// Format writes a time in its own zone, such as "2027-03-01 17:00:00 UTC+01:00". Date reads it back.
func Format(t time.Time) string {
	return strings.TrimSuffix(t.Format("2006-01-02 15:04:05 UTC-07:00"), "+00:00")
}

// Span writes a length of time in its two largest units, such as 3d4h or 10m.
func Span(length time.Duration) string {
	names := []string{"d", "h", "m", "s"}
	for i, name := range names[:3] {
		large, small := units[name], units[names[i+1]]
		if length < large {
			continue
		}
		length = length.Round(small)
		if length%large == 0 {
			return fmt.Sprintf("%d%s", length/large, name)
		}
		return fmt.Sprintf("%d%s%d%s", length/large, name, length%large/small, names[i+1])
	}
	return fmt.Sprintf("%ds", length/time.Second)
}
