package protocol

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
)

// PathTerminal is the page on which a person lets a terminal sign in.
const PathTerminal = "/terminal"

// Terminal is a plugin that waits for a session from a browser. It never asks the service whether one is
// ready: a link sent by a stranger would then be enough. The code reaches it only on its own machine, or
// by the person's hand.
type Terminal struct {
	// Challenge is the PKCE challenge (S256) of the terminal's Redemption.
	Challenge string
	// Port is where it listens on 127.0.0.1, or 0 if the person will paste the code.
	Port uint16
	// State comes back with the code.
	State string
	// User is who must be signed in, or "" for anyone.
	User   string
	Device string
}

// Redemption spends the code that a browser gave a Terminal.
type Redemption struct {
	Code     string `json:"code"`
	Verifier string `json:"verifier"`
}

// Page returns the path and query that the browser must open.
func (t Terminal) Page() string {
	query := url.Values{"challenge": {t.Challenge}, "device": {t.Device}}
	if t.User != "" {
		query.Set("user", t.User)
	}
	if t.Port != 0 {
		query.Set("port", fmt.Sprint(t.Port))
		query.Set("state", t.State)
	}
	return PathTerminal + "?" + query.Encode()
}

var challengeShape = regexp.MustCompile(`^[-\w]{43}$`)

// ParseTerminal reads the query of a Page.
func ParseTerminal(query url.Values) (Terminal, bool) {
	port, err := strconv.ParseUint(query.Get("port"), 10, 16)
	t := Terminal{Challenge: query.Get("challenge"), Port: uint16(port), State: query.Get("state"), User: query.Get("user"), Device: query.Get("device")}
	return t, challengeShape.MatchString(t.Challenge) && (err == nil || !query.Has("port"))
}

// Callback returns where the browser takes a code. With none, the person has declined.
func (t Terminal) Callback(code string) string {
	return fmt.Sprintf("http://127.0.0.1:%d/?%s", t.Port, url.Values{"state": {t.State}, "code": {code}}.Encode())
}
