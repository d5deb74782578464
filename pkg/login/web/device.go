package web

import "strings"

// The first mark that a User-Agent has decides, since each browser also claims to be those after it.
var (
	browsers = [][2]string{{"Edg", "Edge"}, {"OPR/", "Opera"}, {"Firefox/", "Firefox"}, {"FxiOS/", "Firefox"}, {"Chrome/", "Chrome"}, {"CriOS/", "Chrome"}, {"Safari/", "Safari"}}
	systems  = [][2]string{{"iPhone", "iPhone"}, {"iPad", "iPad"}, {"Android", "Android"}, {"Windows", "Windows"}, {"Macintosh", "macOS"}, {"CrOS", "ChromeOS"}, {"Linux", "Linux"}}
)

// browserName returns a label such as "Firefox on macOS". It is only what the browser claims.
func browserName(userAgent string) string {
	var names []string
	for _, table := range [][][2]string{browsers, systems} {
		for _, entry := range table {
			if strings.Contains(userAgent, entry[0]) {
				names = append(names, entry[1])
				break
			}
		}
	}
	return strings.Join(names, " on ")
}

func (v *visit) device() string {
	return strings.TrimSpace(browserName(v.r.UserAgent()) + " from " + v.caller.Address.String())
}
