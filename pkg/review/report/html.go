package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io"

	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/safetext"
	"github.com/kuberoster/roster/pkg/when"
)

//go:embed page
var pageFiles embed.FS

// scripts are joined in this order.
var scripts = []string{"data.js", "select.js", "words.js", "people.js", "summaries.js", "paper.js", "page.js"}

// pageData is the type Data of page/data.js. What people share is stored once, which keeps the page small
// when a Group's glob covers hundreds of namespaces.
type pageData struct {
	Namespaces []string     `json:"namespaces"`
	Places     pool         `json:"places"`
	Rows       pool         `json:"rows"`
	PassedOver pool         `json:"passedOver"`
	People     []pagePerson `json:"people"`
}

type pagePerson struct {
	review.Holder
	// These stand in for the Holder's own, as indexes into pageData.
	Access     []int `json:"access,omitempty"`
	PassedOver []int `json:"passedOver,omitempty"`
	Everyone   bool  `json:"everyone,omitzero"`
}

type pageRow struct {
	review.Entry
	Places int `json:"places"`
}

// pool is a JSON list in which no value appears twice.
type pool struct {
	values []json.RawMessage
	index  map[string]int
	err    error
}

// intern returns the value's place in the pool. An error waits until the pool is written.
func intern[T any](p *pool, value T) int {
	text, err := json.Marshal(value)
	if err != nil {
		p.err = err
	}
	i, known := p.index[string(text)]
	if !known {
		if p.index == nil {
			p.index = map[string]int{}
		}
		i = len(p.values)
		p.index[string(text)], p.values = i, append(p.values, text)
	}
	return i
}

func (p pool) MarshalJSON() ([]byte, error) {
	if p.err != nil {
		return nil, p.err
	}
	return json.Marshal(append([]json.RawMessage{}, p.values...))
}

func (r *Report) pageData() *pageData {
	data := &pageData{Namespaces: r.Namespaces, People: []pagePerson{}}
	for holder := range r.Holders {
		person := pagePerson{Holder: *holder, Everyone: review.IsEveryone(holder.Subject)}
		person.Holder.Access, person.RemoteAccess, person.Holder.PassedOver = nil, nil, nil
		for _, row := range holder.AllRows() {
			person.Access = append(person.Access, intern(&data.Rows, pageRow{row.Entry, intern(&data.Places, row.Namespaces)}))
		}
		for _, passed := range holder.PassedOver {
			person.PassedOver = append(person.PassedOver, intern(&data.PassedOver, passed))
		}
		data.People = append(data.People, person)
	}
	return data
}

// WriteHTML writes one page that loads nothing else. People's text reaches it only as JSON, which the
// script puts in text nodes, and its policy lets no other script run.
func (r *Report) WriteHTML(out io.Writer) error {
	page, err := template.New("page.html").Funcs(template.FuncMap{"when": when.Format}).ParseFS(pageFiles, "page/page.html")
	if err != nil {
		return err
	}
	style, err := join("page.css")
	if err != nil {
		return err
	}
	script, err := join(scripts...)
	if err != nil {
		return err
	}
	// Marshal escapes < and >, so nothing in the data can close its element.
	data, err := json.Marshal(r.pageData())
	if err != nil {
		return err
	}
	return page.Execute(out, struct {
		*Report
		Policy       string
		Style        template.CSS
		Script, Data template.JS
	}{
		Report: r,
		Policy: "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + digest(style) + "; script-src " + digest(script),
		Style:  template.CSS(style),
		Script: template.JS(script),
		Data:   template.JS(safetext.JSON(string(data))),
	})
}

func join(names ...string) (string, error) {
	var all []byte
	for _, name := range names {
		text, err := pageFiles.ReadFile("page/" + name)
		if err != nil {
			return "", err
		}
		all = append(all, text...)
	}
	return string(all), nil
}

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
