package table

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	mergedRange = regexp.MustCompile(`mergeCell ref="[A-Z]+(\d+):[A-Z]+(\d+)"`)
	// uncomputed is a formula that a script wrote and no spreadsheet has worked out. It would read as empty.
	uncomputed = regexp.MustCompile(`<c r="(\w+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>`)
)

// findings are what a glance at a workbook's XML shows, at a small part of the cost of parsing it.
type findings struct {
	// longest is a lower bound on the filled rows of the longest sheet.
	longest    int
	rowsMerged bool
}

// survey also checks the size and the checksums: excelize reads a damaged part as a shorter one.
func survey(data []byte) (findings, error) {
	var found findings
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return found, damaged(err)
	}
	left := uint64(MaxUnpackedBytes)
	for _, part := range archive.File {
		if part.UncompressedSize64 > left {
			return found, fmt.Errorf("the workbook is larger than %d MiB once unpacked; split it, or save it as CSV", MaxUnpackedBytes>>20)
		}
		left -= part.UncompressedSize64
	}
	if !slices.ContainsFunc(archive.File, func(part *zip.File) bool { return strings.HasSuffix(part.Name, "workbook.xml") }) {
		return found, errors.New("the file is an archive, but no xlsx workbook; save it as xlsx or CSV")
	}
	for _, part := range archive.File {
		content, err := unpack(part)
		if err != nil {
			return found, damaged(err)
		}
		if !strings.HasSuffix(part.Name, ".xml") || !isSheet(content) {
			continue
		}
		if bytes.Contains(content, []byte("</f>")) {
			if cell := uncomputed.FindSubmatch(content); cell != nil {
				return found, fmt.Errorf("the formula in %.12s has no stored result; open the workbook in a spreadsheet and save it", cell[1])
			}
		}
		found.longest = max(found.longest, bytes.Count(content, []byte("</v></c></row>"))+bytes.Count(content, []byte("</is></c></row>")))
		found.rowsMerged = found.rowsMerged || slices.ContainsFunc(mergedRange.FindAllSubmatch(content, -1), func(rows [][]byte) bool {
			return !bytes.Equal(rows[1], rows[2])
		})
	}
	return found, nil
}

func isSheet(part []byte) bool { return bytes.Contains(part, []byte("sheetData")) }

// unpack relies on archive/zip to refuse a part that is longer than it claims.
func unpack(part *zip.File) ([]byte, error) {
	reader, err := part.Open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	content := bytes.NewBuffer(make([]byte, 0, part.UncompressedSize64+bytes.MinRead))
	_, err = content.ReadFrom(reader)
	return content.Bytes(), err
}
