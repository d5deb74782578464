package importer

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/pkg/cli/importer/batch"
	"github.com/kuberoster/roster/pkg/cli/importer/table"
)

const sheet = "Sheet1"

func check(err error) { must(0, err) }

// workbook holds threePeople below a title, in cells of a spreadsheet's own types.
func workbook(before, after func(*excelize.File)) string {
	f := excelize.NewFile()
	defer f.Close()
	if before != nil {
		before(f)
	}
	for cell, row := range map[string][]any{
		"A1": {"Staff"},
		"B3": {"Username", "Nickname", "Email", "Tel", "Is admin", "Is active", "Groups", "Expires"},
		"B4": {"mei", "王美", "mei@example.com", "+86 139 0000 0002", false, true, "web", time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC)},
		"B5": {"noor", "Aziz, Noor", "noor@example.com", "0031 20 555 0100", true, 1, "web\nops", nil, "a note"},
		"B7": {"rene", "René Côté", "rene@example.com", nil, false, false},
	} {
		check(f.SetSheetRow(sheet, cell, &row))
	}
	if after != nil {
		after(f)
	}
	return must(f.WriteToBuffer()).String()
}

func setFormatted(f *excelize.File, cell string, value any, format string) {
	check(f.SetCellValue(sheet, cell, value))
	check(f.SetCellStyle(sheet, cell, cell, must(f.NewStyle(&excelize.Style{CustomNumFmt: &format}))))
}

func addSheet(f *excelize.File, name string, rows ...string) {
	must(f.NewSheet(name))
	check(f.SetSheetCol(name, "A1", &rows))
}

// withSheetXML returns a workbook whose sheet's XML has been changed.
func withSheetXML(change func(string) string) string {
	return withXML(workbook(nil, nil), "sheet1.xml", change)
}

func withXML(data, name string, change func(string) string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, part := range must(zip.NewReader(strings.NewReader(data), int64(len(data)))).File {
		content := string(must(io.ReadAll(must(part.Open()))))
		if strings.HasSuffix(part.Name, name) {
			content = change(content)
		}
		must(io.WriteString(must(archive.Create(part.Name)), content))
	}
	check(archive.Close())
	return out.String()
}

func TestWorkbookAsPeopleSaveIt(t *testing.T) {
	for name, file := range map[string]string{
		"plain":                              workbook(nil, nil),
		"people.csv as LibreOffice saves it": fixture("people-libreoffice.xlsx"),
		"1904 dates": workbook(func(f *excelize.File) {
			check(f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: ptr.To(true)}))
		}, nil),
		"a date shown without its century": workbook(nil, func(f *excelize.File) { setFormatted(f, "I4", 47514, "d/m/yy") }),
		"zeros that only the format shows": workbook(nil, func(f *excelize.File) { setFormatted(f, "E5", 31205550100, `0000\ 00\ 000\ 0000`) }),
		"a notes sheet":                    workbook(nil, func(f *excelize.File) { addSheet(f, "Notes", "Made in May") }),
		"a hidden list": workbook(nil, func(f *excelize.File) {
			addSheet(f, "Leavers", "username", "gone")
			check(f.SetSheetVisible("Leavers", false))
		}),
	} {
		t.Run(name, func(t *testing.T) { wantObjects(t, read(t, file, withAdmins), threePeople...) })
	}
}

func TestWorkbookValues(t *testing.T) {
	file := workbook(nil, func(f *excelize.File) {
		setFormatted(f, "E4", 8613900000002, "General")
		setFormatted(f, "I4", 47514.75, "h:mm")
		check(f.MergeCell(sheet, "I4", "I7"))
	})
	const until = "|until 2030-01-31 18:00:00"
	wantObjects(t, read(t, file, withAdmins), "mei|王美|mei@example.com|8613900000002|in web"+until, threePeople[1]+until, threePeople[2]+until)
}

// The same sheet saved as CSV would say 00:00, and so end a day before the bare date does.
func TestWorkbookMidnight(t *testing.T) {
	for format, want := range map[string]string{
		`yyyy\-mm\-dd\ hh:mm:ss`: "00:00:00", `[$-409]m/d/yy\ h:mm\ AM/PM;@`: "00:00:00", "DD.MM.YYYY HH:MM": "00:00:00",
		"General": "23:59:59", `d"th" mmm yyyy`: "23:59:59", `[$-zh-CN]yyyy/m/d`: "23:59:59", `d\t\h\ mmm`: "23:59:59",
	} {
		file := workbook(nil, func(f *excelize.File) { setFormatted(f, "I4", 47514, format) })
		if got := read(t, file, withAdmins).Users[0].Expiry.At.Format(time.DateTime); got != "2030-01-31 "+want {
			t.Errorf("%s gave %s, want %s", format, got, want)
		}
	}
}

func TestWorkbookAsOtherProgramsWriteIt(t *testing.T) {
	inline := func(text string) string { return `<x:c t="inlineStr"><x:is>` + text + `</x:is></x:c>` }
	plain := func(text string) string { return inline("<x:t>" + text + "</x:t>") }
	file := withSheetXML(func(string) string {
		return "\ufeff" + `<?xml version="1.0"?><x:worksheet xmlns:x="http://purl.oclc.org/ooxml/spreadsheetml/main"><x:sheetData>` +
			"<x:row>\n " + plain("username") + plain("nickname") + plain("groups") + plain("tel") + plain("expires") + "\n</x:row><x:row/>" +
			"<x:row>" + plain("aki") + inline(`<x:r><x:t>山</x:t></x:r><x:r><x:t>田</x:t></x:r><x:rPh><x:t>ヤマダ</x:t></x:rPh>`) + plain("web_x000D_\nops") +
			`<x:c><x:f>1+1</x:f><x:v>8.6139E+12</x:v></x:c><x:c t="d"><x:v>2030-01-31T00:00:00.000Z</x:v></x:c></x:row>` +
			"<x:row>" + plain("bo") + `<x:c/><x:c t="str"><x:f>""</x:f><x:v/></x:c><x:c r="E4"><x:v>47514.333333333336</x:v></x:c></x:row>` +
			"</x:sheetData></x:worksheet>"
	})
	file = withXML(file, "workbook.xml.rels", strings.NewReplacer(`"worksheets/sheet1`, `"/xl/worksheets/Sheet1`).Replace)
	wantObjects(t, read(t, file, ReadOptions{}), "aki|山田|8613900000000|in ops|in web|until 2030-01-31 23:59:59", "bo|until 2030-01-31 08:00:00")
}

func TestWorkbookOfManyTexts(t *testing.T) {
	names := []string{"username"}
	for i := range 1000 {
		names = append(names, fmt.Sprint("u", i))
	}
	file := workbook(nil, func(f *excelize.File) { addSheet(f, "All", names...) })
	wantObjects(t, read(t, file, ReadOptions{Sheet: "All"}), names[1:]...)
}

func TestWorkbookDigitPatterns(t *testing.T) {
	for pattern, want := range map[string]string{"0000000": "0012345", "###-####": "1-2345", `"+"0\ 00`: "+123 45", "(00) 0000": "(01) 2345", "#,##0.00": "12345"} {
		file := workbook(nil, func(f *excelize.File) { setFormatted(f, "E4", 12345, pattern) })
		if got := read(t, file, withAdmins).Users[0].Tel; got != want {
			t.Errorf("%s gave %s, want %s", pattern, got, want)
		}
	}
}

func TestWorkbookSheets(t *testing.T) {
	file := workbook(nil, func(f *excelize.File) { addSheet(f, "Interns", "username", "ida") })
	wantRefusal(t, file, ReadOptions{}, `"Sheet1" and "Interns"`, "--sheet")
	wantRefusal(t, file, ReadOptions{Sheet: "Guests"}, `no sheet "Guests"`)
	wantObjects(t, read(t, file, ReadOptions{Sheet: "interns"}), "ida")
}

func TestWorkbookRefusals(t *testing.T) {
	whole, long := workbook(nil, nil), strings.Repeat("x", 32_767)
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	must(archive.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", UncompressedSize64: table.MaxUnpackedBytes + 1}))
	check(archive.Close())
	for _, c := range [][]string{
		{whole[:len(whole)/2], "damaged"},
		{withSheetXML(func(xml string) string { return strings.Split(xml, `<row r="7"`)[0] }), "damaged"},
		{withSheetXML(func(xml string) string { return strings.Replace(xml, `<row r="7"`, `R&D<row r="7"`, 1) }), "malformed"},
		{bomb.String(), "256 MiB once unpacked"},
		{workbook(nil, func(f *excelize.File) {
			for row := range 8300 { // They share one text.
				check(f.SetCellValue(sheet, fmt.Sprint("K", row+8), long))
			}
		}), "larger than 256 MiB"},
		{withSheetXML(strings.NewReplacer(`<row r="7"`, `<row r="2"`).Replace), "out of place"},
		{withSheetXML(strings.NewReplacer(`t="s"><v>`, `t="s"><v>99`).Replace), "text that is missing"},
		{workbook(nil, func(f *excelize.File) { check(f.SetCellValue(sheet, "E4", 8613900000002123456)) }), "has rounded"},
		{withSheetXML(func(xml string) string {
			return strings.Replace(xml, "</sheetData>", strings.Repeat("<row><c><v>1</v></c></row>", batch.MaxEntries+100)+"</sheetData>", 1)
		}), "100,000"},
		{withSheetXML(func(xml string) string {
			return strings.Replace(xml, `<c r="G7" t="b"><v>0</v>`, `<c r="G7"><f>1=2</f><v/>`, 1)
		}), "formula in G7"},
		{workbook(nil, func(f *excelize.File) { check(f.SetCellValue(sheet, "I5", 2030)) }), "row 5: Expires", "a number"},
	} {
		t.Run(c[1], func(t *testing.T) { wantRefusal(t, c[0], ReadOptions{}, c[1:]...) })
	}
}
