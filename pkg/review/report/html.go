package report

import (
	"crypto/sha256"
	_ "embed" // For the page's three files.
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io"

	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/safetext"
	"github.com/kuberoster/roster/pkg/when"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// person is a Holder with its entries folded, which keeps the page small when a glob covers hundreds
// of namespaces.
type person struct {
	*review.Holder
	Access []review.Row `json:"access,omitempty"`
}

// WriteHTML writes one page that loads nothing else. People's text reaches it only as JSON, which the
// script puts in text nodes, and its policy lets no other script run.
func (r *Report) WriteHTML(out io.Writer) error {
	page, err := template.New("report").Funcs(template.FuncMap{"when": when.Format}).Parse(pageHTML)
	if err != nil {
		return err
	}
	var people []person
	for holder := range r.Holders {
		people = append(people, person{holder, holder.Rows()})
	}
	// Marshal escapes < and >, so nothing in the data can close its element.
	data, err := json.Marshal(struct {
		Namespaces []string `json:"namespaces"`
		People     []person `json:"people"`
	}{r.Namespaces, people})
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
		Policy: "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + digest(pageCSS) + "; script-src " + digest(pageJS),
		Style:  template.CSS(pageCSS),
		Script: template.JS(pageJS),
		Data:   template.JS(safetext.JSON(string(data))),
	})
}

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
