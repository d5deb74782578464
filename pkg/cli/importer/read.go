// Package importer brings people, and other tools' manifests, into Roster. Read checks a file with no
// cluster, NewPlan compares it with what the cluster has, and Plan.Apply writes the difference.
package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kuberoster/roster/pkg/cli/importer/batch"
	"github.com/kuberoster/roster/pkg/cli/importer/peers"
	"github.com/kuberoster/roster/pkg/cli/importer/people"
	"github.com/kuberoster/roster/pkg/cli/importer/table"
)

// MaxFileBytes is the largest file that Read takes.
const MaxFileBytes = 64 << 20

// ReadOptions say how to read a file.
type ReadOptions struct {
	// Encoding is that of a text with no byte order mark. The default is UTF-8.
	Encoding string
	// Sheet picks one sheet of a workbook.
	Sheet string
	// Columns say what columns mean, where their titles do not.
	Columns people.Choices
	// DateOrder says whether a date that ends with its year starts with the day or the month.
	DateOrder people.DateOrder
	// Identities say where each person's accounts at providers come from.
	Identities []people.IdentitySource
	// Groups are joined by everyone in the file.
	Groups []string
	// Now is what lengths of time count from.
	Now time.Time
}

var (
	zipMagic = []byte("PK\x03\x04")
	oleMagic = []byte("\xd0\xcf\x11\xe0")
	manifest = regexp.MustCompile(`(?m)^[-\s]*apiVersion:|"apiVersion"\s*:|[{,]\s*apiVersion:`)
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// Read reads and checks a whole file, whose content tells its format. If the file could be read but
// has problems, the error lists them all and the batch is returned too, for its notices.
func Read(file io.Reader, options ReadOptions) (*batch.Batch, error) {
	data, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxFileBytes {
		return nil, fmt.Errorf("the file is larger than %d MiB; split it", MaxFileBytes>>20)
	}
	b := &batch.Batch{}
	if err := parse(data, options, b); errors.Is(err, table.ErrNoHeader) {
		return nil, people.ErrNoNames
	} else if err != nil {
		return nil, err
	}
	for i := range b.Users {
		for _, group := range options.Groups {
			if user := &b.Users[i]; !slices.Contains(user.AllGroups(), group) {
				user.Extra = append(user.Extra, group)
			}
		}
	}
	b.Check()
	if b.Err() == nil && len(b.Users)+len(b.Groups) == 0 {
		return b, errors.New("the file has nobody to import")
	}
	return b, b.Err()
}

func parse(data []byte, options ReadOptions, b *batch.Batch) error {
	var t *table.Table
	var err error
	switch {
	case bytes.HasPrefix(data, oleMagic):
		return errors.New("the file is an old xls workbook, or has a password; save it as xlsx or CSV, with no password")
	case bytes.HasPrefix(data, zipMagic):
		t, err = table.ReadWorkbook(data, options.Sheet, options.Columns.Score)
	case options.Sheet != "":
		return errors.New("--sheet is for xlsx workbooks, and the file is not one")
	default:
		var text string
		if text, err = decode(data, cmp.Or(options.Encoding, "utf-8")); err != nil {
			return err
		}
		if strings.TrimSpace(text) == "" {
			return errors.New("the file is empty")
		}
		if strings.Contains(text, "apiVersion") && manifest.MatchString(text) {
			if len(options.Columns) > 0 {
				return errors.New("--column is for a list of people, and the file holds manifests")
			}
			return peers.Read(text, options.Now, b)
		}
		t, err = table.ReadText(text, options.Columns.Score)
	}
	if err == nil {
		people.Read(t, options.Columns, options.Identities, options.DateOrder, options.Now, b)
	}
	return err
}

// decode returns text with \n line ends.
func decode(data []byte, name string) (string, error) {
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return "", fmt.Errorf("--encoding %q is not known; examples are windows-1252, gbk, shift_jis and utf-16le", name)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data)
	if err != nil {
		return "", err
	}
	text := lineEnds.Replace(string(data))
	// This finds both invalid bytes and what a decoder puts in their place. NULs at the start are UTF-16.
	bad := strings.IndexRune(text, utf8.RuneError)
	if strings.Contains(text[:min(len(text), 4)], "\x00") {
		bad = 0
	}
	if bad >= 0 {
		return "", fmt.Errorf("line %d is not valid %s text; name the file's encoding with --encoding (such as windows-1252, gbk or utf-16le), or save it as UTF-8",
			1+strings.Count(text[:bad], "\n"), strings.ToUpper(name))
	}
	return text, nil
}
