package table

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

const (
	// MaxUnpackedBytes is the most that a workbook may hold once unpacked.
	MaxUnpackedBytes = 256 << 20
	// maxToken bounds what the XML decoder holds at once.
	maxToken = 1 << 20
)

var (
	errTooLarge = fmt.Errorf("the workbook is larger than %d MiB once unpacked; split it, or save it as CSV", MaxUnpackedBytes>>20)
	// errMalformed stands in for the decoder's errors, which may quote a cell.
	errMalformed = damaged(errors.New("its XML is malformed"))
)

func damaged(err error) error {
	return fmt.Errorf("the file is damaged, or is no xlsx workbook: %w", err)
}

// archive is the zip file that a workbook is. Its parts are read as streams: parsed whole, they take many
// times their size.
type archive struct {
	parts map[string]*zip.File
	// kept counts the bytes that are held of what was read. A text that cells share counts for each of them.
	kept int
}

func openArchive(data []byte) (*archive, error) {
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, damaged(err)
	}
	a, left := &archive{parts: map[string]*zip.File{}}, uint64(MaxUnpackedBytes)
	for _, part := range files.File {
		// archive/zip refuses a part that is longer than it claims.
		if part.UncompressedSize64 > left {
			return nil, errTooLarge
		}
		left -= part.UncompressedSize64
		a.parts[partName(part.Name)] = part
	}
	return a, nil
}

func partName(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// keep counts bytes that are about to be held.
func (a *archive) keep(size int) error {
	if a.kept += size; a.kept > MaxUnpackedBytes {
		return errTooLarge
	}
	return nil
}

// walk calls visit for each token of a part. section is the child of the root element that the token is in.
func (a *archive) walk(name string, visit func(section string, token xml.Token) error) error {
	if a.parts[name] == nil {
		return damaged(fmt.Errorf("it has no part %.80q", name))
	}
	part, err := a.parts[name].Open()
	if err != nil {
		return damaged(err)
	}
	defer part.Close()
	limited := &io.LimitedReader{R: part}
	decoder := xml.NewDecoder(limited)
	decoder.CharsetReader = func(label string, in io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(in), nil
	}
	for depth, section := 0, ""; ; {
		limited.N = maxToken
		token, err := decoder.RawToken()
		switch {
		case limited.N == 0:
			return errLongCell
		case errors.Is(err, io.EOF) && depth == 0:
			return nil
		case err != nil:
			return errMalformed
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; depth == 2 {
				section = token.Name.Local
			}
		case xml.EndElement:
			depth--
		}
		if err := visit(section, token); err != nil {
			return err
		}
	}
}

// elements is walk for the small parts, which say everything in attributes. It counts them all as kept.
func (a *archive) elements(name string, visit func(section string, element xml.StartElement)) error {
	return a.walk(name, func(section string, token xml.Token) error {
		element, ok := token.(xml.StartElement)
		if !ok {
			return nil
		}
		visit(section, element)
		const overhead = 256
		size := overhead
		for _, attr := range element.Attr {
			size += len(attr.Value)
		}
		return a.keep(size)
	})
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}
