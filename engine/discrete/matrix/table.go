package matrix

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// table is delimited text, before its labels are separated from its entries.
type table struct {
	recordList
	normalize bool
	// headerCells has the cells of each line that may be the header, by line number.
	headerCells map[int][]string
	// comment has the cells of the last comment above the table.
	comment []string
	// emptyLines are the first lines that have separators only.
	emptyLines []int
	// groupedCell is a number such as 1,234, unless hasDecimals shows what it means.
	groupedCell string
	hasDecimals bool
}

// maxHeaderCandidates limits the lines of several cells that may be, or precede, the header.
const maxHeaderCandidates = 8

func readTable(source *recordReader, sample string, normalize bool) (rawMatrix, error) {
	separator := detectSeparator(sample)
	source.expandTabs = separator == ' '
	reader := newCSVReader(source, separator)
	t := &table{normalize: normalize, headerCells: map[int][]string{}}
	hasHashLabels := separator != ' ' && strings.Contains(sample, string(separator)+"#") // such as #1
	if !hasHashLabels && !spreadsheetError.MatchString(sample) {
		reader.Comment = '#'
	}
	commentLineCount := t.readLeadingComments(sample, separator, reader.Comment != 0)
	for {
		cells, err := readCells(reader)
		if errors.Is(err, io.EOF) {
			return t.convertTable()
		}
		if err != nil {
			return rawMatrix{}, err
		}
		line, _ := reader.FieldPos(0)
		if line <= commentLineCount || separator == '|' && isMarkdownRule(cells) {
			continue
		}
		if !slices.ContainsFunc(cells, isFilled) {
			if len(cells) > 1 && len(t.records) > 0 && len(t.emptyLines) < maxCaptionCount {
				t.emptyLines = append(t.emptyLines, line)
			}
			continue
		}
		source.endRecord()
		if err := t.appendRecord(line, cells); err != nil {
			return rawMatrix{}, err
		}
		if t.records[len(t.records)-1].filledCount > 1 && len(t.headerCells) < maxHeaderCandidates {
			t.headerCells[line] = slices.Clone(cells)
		}
		if normalize {
			t.detectDigitGroups(cells, separator)
		}
	}
}

func newCSVReader(source io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(source)
	reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t'
	reader.FieldsPerRecord, reader.LazyQuotes, reader.ReuseRecord = -1, true, true
	return reader
}

// readCells returns the next record's cells without surrounding white space.
func readCells(reader *csv.Reader) ([]string, error) {
	cells, err := reader.Read()
	if _, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, input.Errorf("the matrix is not a table: %v", err)
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	if last := len(cells) - 1; reader.Comma == ' ' && last > 0 && cells[last] == "" {
		cells = cells[:last]
	}
	return cells, err
}

func splitLine(line string, separator rune) []string {
	if separator == ' ' {
		line = strings.ReplaceAll(line, "\t", " ")
	}
	cells, _ := readCells(newCSVReader(strings.NewReader(line), separator)) // a line without cells has none
	return cells
}

// readLeadingComments returns the number of lines at the top that are blank, or
// start with MATLAB's % or, if hasHashComments, with #.
func (t *table) readLeadingComments(sample string, separator rune, hasHashComments bool) (lineCount int) {
	var comment string
	for line := range strings.Lines(sample) {
		if line = strings.TrimSpace(line); line != "" {
			if line[0] != '%' && (line[0] != '#' || !hasHashComments) {
				break
			}
			comment = line[1:]
		}
		lineCount++
	}
	t.comment = splitLine(comment, separator)
	return lineCount
}

// detectSeparator returns the first of tab, semicolon, comma and bar that most lines
// have outside quotes. It returns a space if there is none, or if spaces split more
// lines into numbers, as in "0,9 0,1" and "[1,] 0.9 0.1".
func detectSeparator(sample string) rune {
	var lines []string
	for line := range strings.Lines(sample) {
		if trimmed := strings.TrimSpace(line); trimmed != "" && trimmed[0] != '#' && trimmed[0] != '%' {
			if lines = append(lines, line); len(lines) == maxCaptionCount {
				break
			}
		}
	}
	countLines := func(matches func(line string) bool) int {
		return len(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !matches(line) }))
	}
	countNumericLines := func(separator rune) int {
		return countLines(func(line string) bool {
			cells := splitLine(line, separator)
			return len(cells) > 1 && !slices.ContainsFunc(cells[1:], isText)
		})
	}
	for _, separator := range "\t;,|" {
		count := countLines(func(line string) bool {
			return strings.ContainsRune(quotedText.ReplaceAllString(line, ""), separator)
		})
		if count > 0 && 2*count >= len(lines) {
			if countNumericLines(' ') > countNumericLines(separator) {
				break
			}
			return separator
		}
	}
	return ' '
}

var (
	spreadsheetError = regexp.MustCompile(`(?m)^#(N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?)`)
	quotedText       = regexp.MustCompile(`"[^"]*"`)
	groupedNumber    = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
)

// detectDigitGroups looks for counts with a thousands separator, which is a comma
// or, in a table with semicolons, possibly a point.
func (t *table) detectDigitGroups(cells []string, separator rune) {
	marks := ","
	if separator == ';' {
		marks = ",."
	}
	for _, cell := range cells {
		switch {
		case t.hasDecimals || !strings.ContainsAny(cell, marks):
		case groupedNumber.MatchString(cell):
			t.groupedCell = cell
		case !isText(cell):
			t.groupedCell, t.hasDecimals = "", true
		}
	}
}

func isFilled(cell string) bool { return cell != "" }

// isMarkdownRule reports whether cells are the line below a Markdown table's header.
func isMarkdownRule(cells []string) bool {
	text := strings.Join(cells, "")
	return strings.Contains(text, "--") && strings.Trim(text, "-:") == ""
}
