package history

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// The stored format. A page is a ConfigMap with one key: gzipped lines of JSON, a Header and then Spans.
const (
	// Kind is the value of adminv1.LabelKind on a page.
	Kind = "history"
	// Selector picks the labelled pages in adminv1.SystemNamespace.
	Selector = adminv1.LabelKind + "=" + Kind
	// PageSize is how much text fills a page. It fits a ConfigMap even if it does not compress.
	PageSize = 512 << 10

	keyData = "spans.jsonl.gz"
	format  = 1
)

// Stream is a run of pages. There are three, so that churn in one cannot push out the records of those above it.
type Stream string

// The streams.
const (
	Main Stream = "main"
	// Indirect has the directory's access that began with no edit to a User or Group, as it does when a new
	// namespace matches a pattern. It also has requests beyond a daily number.
	Indirect Stream = "indirect"
	// Minor has what needs no administrator to make: tenants, Users that never held access, and subjects
	// that were added to a RoleBinding by hand.
	Minor Stream = "minor"
)

// Source tells one cluster's record from another's, which a restore may put beside it.
type Source string

// SourceOf returns the Source of the cluster whose adminv1.SystemNamespace has the UID.
func SourceOf(namespace types.UID) Source {
	sum := sha256.Sum256([]byte(namespace))
	return Source(fmt.Sprintf("%x", sum[:5]))
}

// PageName is the name of a page's ConfigMap. Names sort in the order of writing.
type PageName struct {
	Source Source
	Stream Stream
	// Number counts up from the Unix time of the stream's first page, so a record that begins again takes
	// no name of the one before.
	Number int64
}

func (n PageName) String() string {
	return fmt.Sprintf("roster-history-%s-%s-%011d", n.Source, n.Stream, n.Number)
}

var pageName = regexp.MustCompile(`^roster-history-([0-9a-f]{10})-(main|indirect|minor)-([0-9]{11})$`)

// ParsePageName reports false for a name that is no page's.
func ParsePageName(text string) (PageName, bool) {
	match := pageName.FindStringSubmatch(text)
	if match == nil {
		return PageName{}, false
	}
	number, err := strconv.ParseInt(match[3], 10, 64)
	return PageName{Source(match[1]), Stream(match[2]), number}, err == nil
}

// Header is a page's first line.
type Header struct {
	Format int `json:"format"`
	// Began is when the whole record did.
	Began time.Time `json:"began"`
	// From is when the page before was last written, or Began if there was none. A span that ended later
	// is on this page or one after it.
	From time.Time `json:"from"`
	// Written is when this page was last written. The record was complete up to Checked by then.
	Written time.Time `json:"written"`
	Checked time.Time `json:"checked,omitzero"`

	// Unknown has the fields of a later version.
	Unknown jsontext.Value `json:",embed"`
}

// Page is one ConfigMap of the record, unpacked.
type Page struct {
	Name PageName
	Header
	// Lines has a Span on each.
	Lines []byte
}

// AppendLine adds a Span to a page's Lines.
func AppendLine(lines []byte, span *Span) ([]byte, error) {
	line, err := json.Marshal(span, jsontext.AllowInvalidUTF8(true))
	return append(append(lines, line...), '\n'), err
}

// Spans calls visit for each line, in order.
func (p *Page) Spans(visit func(*Span)) error {
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(p.Lines)); ; {
		var span Span
		if err := json.UnmarshalDecode(decoder, &span); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return damaged(p.Name, err)
		}
		visit(&span)
	}
}

// Pack puts the page into its ConfigMap, which may be new.
func (p *Page) Pack(into *corev1.ConfigMap) error {
	p.Format = format
	header, err := json.Marshal(p.Header)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err = io.Copy(w, io.MultiReader(bytes.NewReader(append(header, '\n')), bytes.NewReader(p.Lines)))
	err = errors.Join(err, w.Close())
	fill(into, p.Name, packed.Bytes())
	return err
}

// fill gives a page no owner, and leaves it in backups: unlike what Roster derives, it cannot be made again.
func fill(configMap *corev1.ConfigMap, name PageName, data []byte) {
	configMap.Namespace, configMap.Name = adminv1.SystemNamespace, name.String()
	metav1.SetMetaDataLabel(&configMap.ObjectMeta, adminv1.LabelManagedBy, adminv1.ManagedBy)
	metav1.SetMetaDataLabel(&configMap.ObjectMeta, adminv1.LabelKind, Kind)
	if configMap.BinaryData == nil {
		configMap.BinaryData = map[string][]byte{}
	}
	configMap.BinaryData[keyData] = data
}

// Size returns what a page's ConfigMap counts for.
func Size(configMap *corev1.ConfigMap) int { return len(configMap.BinaryData[keyData]) }

// Unpack reads a page from its ConfigMap.
func Unpack(name PageName, configMap *corev1.ConfigMap) (*Page, error) {
	const longest = 4 * PageSize
	r, err := gzip.NewReader(bytes.NewReader(configMap.BinaryData[keyData]))
	if err != nil {
		return nil, damaged(name, err)
	}
	text := bytes.NewBuffer(make([]byte, 0, PageSize+PageSize/8))
	if n, err := text.ReadFrom(io.LimitReader(r, longest)); err != nil {
		return nil, damaged(name, err)
	} else if n == longest {
		return nil, damaged(name, errors.New("it is too long"))
	}
	header, lines, _ := bytes.Cut(text.Bytes(), []byte("\n"))
	page := &Page{Name: name, Lines: lines}
	if err := json.Unmarshal(header, &page.Header); err != nil {
		return nil, damaged(name, err)
	}
	if page.Format != format {
		return nil, damaged(name, fmt.Errorf("it has format %d, and this version of Roster knows only %d", page.Format, format))
	}
	return page, nil
}

func damaged(name PageName, cause error) error {
	return fmt.Errorf("ConfigMap %s/%s cannot be read: %w", adminv1.SystemNamespace, name, cause)
}

// List calls visit for each page's ConfigMap, in the order of their names. It reads a few at a time, all
// as they were at one moment. The name alone decides, so a page that has lost its label is not lost.
func List(ctx context.Context, core corev1client.CoreV1Interface, visit func(PageName, *corev1.ConfigMap)) error {
	for options := (metav1.ListOptions{Limit: 32}); ; {
		list, err := core.ConfigMaps(adminv1.SystemNamespace).List(ctx, options)
		if err != nil {
			return fmt.Errorf("reading the history: %w", err)
		}
		for i := range list.Items {
			if name, ok := ParsePageName(list.Items[i].Name); ok {
				visit(name, &list.Items[i])
			}
		}
		if options.Continue = list.Continue; options.Continue == "" {
			return nil
		}
	}
}

// ownSource returns the Source of the cluster that core talks to.
func ownSource(ctx context.Context, core corev1client.CoreV1Interface) (Source, error) {
	namespace, err := core.Namespaces().Get(ctx, adminv1.SystemNamespace, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("reading the history: %w", err)
	}
	return SourceOf(namespace.UID), nil
}
