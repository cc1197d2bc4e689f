package matrix

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// layout locates the entries and labels of a table.
type layout struct {
	body                    []record
	firstColumn, endColumn  int
	rowLabels, columnLabels []string
}

func (t *table) convertTable() (rawMatrix, error) {
	if t.trimCaptions(); len(t.records) == 0 {
		return rawMatrix{}, input.Errorf("the matrix is empty")
	}
	if t.entryCount == 0 && len(t.records) == 1 && t.records[0].laterText != "" {
		return rawMatrix{}, input.Errorf("line %d has %.40q, and no rows of numbers follow it; write each row on its own line", t.records[0].line, t.records[0].laterText)
	}
	if t.groupedCell != "" {
		return rawMatrix{}, input.Errorf("%q may be a decimal or have a thousands separator; write counts without separators", t.groupedCell)
	}
	l, err := t.findLayout()
	if err != nil {
		return rawMatrix{}, err
	}
	for _, label := range slices.Concat(l.rowLabels, l.columnLabels) {
		if strings.ContainsRune(label, utf8.RuneError) {
			return rawMatrix{}, input.Errorf(`the name %.40q is not in UTF-8, and its letters depend on the encoding; save the file as "CSV UTF-8"`, label)
		}
	}
	if err := l.checkNumbers(); err != nil {
		return rawMatrix{}, err
	}
	// A header may be written as a comment, as NumPy's savetxt does.
	if extra := len(t.comment) - len(l.rowLabels); l.columnLabels == nil && extra >= 0 && len(matchByName(l.rowLabels, t.comment[extra:])) > 0 {
		l.columnLabels = t.comment[extra:]
	}
	pairing, err := pairLabels(l.rowLabels, l.columnLabels)
	if err != nil {
		return rawMatrix{}, err
	}
	if width := l.endColumn - l.firstColumn; width != len(l.body) {
		return rawMatrix{}, t.newShapeError(len(l.body), width)
	}
	return convertRecords(l.body, l.firstColumn, pairing), nil
}

// checkNumbers rejects text among the entries. It names a cell outside the first line
// and column if there is one, since that may be why the labels were not recognized.
func (l layout) checkNumbers() error {
	newError := func(r record, text string) error {
		return input.Errorf("line %d has %.40q; only the first line and the first column may hold labels, and %s", r.line, text, numberForms)
	}
	for _, r := range l.body[1:] {
		if r.laterText != "" && l.columnLabels == nil {
			return newError(r, r.laterText)
		}
	}
	for _, r := range l.body {
		if text := r.findText(l.firstColumn); text != "" {
			return newError(r, text)
		}
	}
	return nil
}

func (t *table) newShapeError(height, width int) error {
	if height < width && height+len(t.emptyLines) >= width {
		line := t.emptyLines[0]
		row := 1 + len(slices.DeleteFunc(slices.Clone(t.records[len(t.records)-height:]), func(r record) bool { return r.line > line }))
		return input.Errorf("row %d (line %d) is empty; an absorbing state has 1 on the diagonal", row, line)
	}
	return input.Errorf("the table is %d by %d, without labels and comments; it must be square, with no totals", height, width)
}

// getCells returns all cells of a record that may be the header.
func (t *table) getCells(r record) []string {
	if cells, found := t.headerCells[r.line]; found {
		return cells
	}
	cells := make([]string, r.width)
	cells[r.first] = r.firstCell
	return cells
}

// trimCaptions drops titles above the table, remarks below it, and the line on
// which pandas prints the name of the index.
func (t *table) trimCaptions() {
	isCaption := func(r record) bool {
		return len(t.records) > 2 && t.maxWidth > 1 && r.filledCount == 1 && isText(r.firstCell)
	}
	for len(t.records) > 0 && isCaption(t.records[0]) {
		t.records = t.records[1:]
	}
	if len(t.records) == 0 {
		return
	}
	// A line that has only a column's label is that state's empty row.
	header := t.getCells(t.records[0])
	isRemark := func(r record) bool {
		_, isState := findLabel(header, r.firstCell)
		return !isState
	}
	for last := len(t.records) - 1; isCaption(t.records[last]) && isRemark(t.records[last]); last-- {
		t.records = t.records[:last]
	}
	if len(t.records) > 2 && len(t.records) == t.records[2].width+1 && isCaption(t.records[1]) && isRemark(t.records[1]) {
		t.records = slices.Delete(t.records, 1, 2)
	}
}

// findMargins returns the range of columns without the empty ones on either side.
func (t *table) findMargins() (left, right int) {
	left = t.maxWidth
	for _, r := range t.records {
		left, right = min(left, r.first), max(right, r.end)
	}
	// Empty columns may also be the zeros of states that no state leads to.
	if height := len(t.records); right-left < height && t.records[0].width == height {
		return 0, height
	}
	return left, right
}

// findLayout decides whether the first line and the first column are labels.
// Labels may be numbers, so the table's shape and sums take part.
func (t *table) findLayout() (layout, error) {
	left, right := t.findMargins()
	getWidth := func(r record) int { return min(right, r.width) - left }
	height, width := len(t.records), getWidth(t.records[len(t.records)-1])
	top := t.getCells(t.records[0])[left:][:getWidth(t.records[0])]
	side := make([]string, height)
	for i, r := range t.records {
		side[i] = r.getCell(left)
	}
	lacksCorner := len(top) == width-1 && (height == width && t.areLabels(top, 0) || !slices.ContainsFunc(top, func(cell string) bool { return !isText(cell) }))
	if lacksCorner { // as R's write.table and print omit it
		top = slices.Concat([]string{""}, top)
	}
	for _, r := range t.records[1:] {
		if getWidth(r) != len(top) {
			return layout{}, input.Errorf("line %d has %d cells, but line %d has %d", r.line, getWidth(r), t.records[0].line, len(top))
		}
	}
	if width == 3 && t.isEdgeList(top, side) {
		return layout{}, input.Errorf("the table is a list of edges (from, to, value); pivot it to a square table, or use Matrix Market's coordinate format")
	}

	l := layout{body: t.records, firstColumn: left, endColumn: left + width}
	hasBoth := lacksCorner || height > 1 && width > 1 && t.hasBothLabels(top, side)
	switch {
	case hasBoth && t.normalize && !lacksCorner && t.isCornerAmbiguous(top, side):
		return layout{}, input.Errorf("line %d starts with an empty cell, so its numbers may be labels or weights; write a word in that cell for labels, or 0 for weights", t.records[0].line)
	case hasBoth:
		l.body, l.firstColumn, l.rowLabels, l.columnLabels = l.body[1:], left+1, side[1:], top[1:]
	case height > 1 && width > 1 && isText(top[0]) && isText(top[1]), height == width+1 && t.areLabels(top, 100):
		l.body, l.columnLabels = l.body[1:], top
	case height > 1 && isText(side[0]) && isText(side[1]), height == width-1 && t.areLabels(side, 0):
		l.firstColumn, l.rowLabels = left+1, side
	}
	return l, nil
}

// hasBothLabels reports whether the first line and the first column are both labels.
func (t *table) hasBothLabels(top, side []string) bool {
	corner, columns, rows := top[0], top[1:], side[1:]
	switch {
	case corner != "" && !isText(corner), slices.Contains(columns, ""), slices.Contains(rows, ""):
		return false
	case slices.ContainsFunc(columns, isText) && slices.ContainsFunc(rows, isText):
		return true
	case len(rows) != len(columns):
		return corner == "" && (slices.ContainsFunc(columns, isText) || isSequence(columns) && len(columns) > 2)
	case corner == "" && areDistributions(t.records):
		return false // the corner is a zero
	case isText(corner) && isText(columns[0]) && !isSequence(rows) && areDistributions(t.records[1:]):
		return false // a header above too few rows
	}
	if len(rows) == 1 || slices.ContainsFunc(columns, isText) && !slices.ContainsFunc(columns, isProbability) {
		return true
	}
	return matchByName(rows, columns) != nil || areUnlikeProbabilities(rows) && areUnlikeProbabilities(columns) ||
		slices.ContainsFunc(rows, isText) && corner == ""
}

// areDistributions reports whether each record has only numbers, which sum to 1 or to 100.
func areDistributions(records []record) bool {
	return !slices.ContainsFunc(records, func(r record) bool {
		sum := 0.0
		for _, e := range r.entries {
			sum += e.Chance
		}
		return r.findText(0) != "" || !isNear(sum, 1) && !isNear(sum, 100)
	})
}

// isCornerAmbiguous reports whether a table of weights whose zeros are blank could
// pass for one with numeric labels.
func (t *table) isCornerAmbiguous(top, side []string) bool {
	if top[0] != "" || slices.ContainsFunc(slices.Concat(top, side), isText) || isSequence(side[1:]) && matchByName(side[1:], top[1:]) != nil {
		return false
	}
	return matchByName(side[1:], top[1:]) == nil || slices.ContainsFunc(t.records[1:], func(r record) bool { return r.filledCount < len(top) })
}

// areLabels reports whether the only extra line or column of a table is labels.
// Numbers that sum to rowSum are one more row of entries.
func (t *table) areLabels(cells []string, rowSum float64) bool {
	switch {
	case len(cells) == 0 || slices.Contains(cells, ""):
		return false
	case len(cells) == 1 || slices.ContainsFunc(cells, isText) || isSequence(cells):
		return true
	}
	sum := 0.0
	for _, cell := range cells {
		value, _ := parseNumber(cell)
		sum += value
	}
	return !t.normalize && areUnlikeProbabilities(cells) && (rowSum == 0 || !isNear(sum, rowSum))
}

// areUnlikeProbabilities reports whether cells include one that is no probability,
// or are just 0 and 1.
func areUnlikeProbabilities(cells []string) bool {
	isBinary := len(cells) == 2 && matchByName(cells, []string{"0", "1"}) != nil
	return isBinary || slices.ContainsFunc(cells, func(cell string) bool { return !isProbability(cell) })
}

func isProbability(cell string) bool {
	value, ok := parseNumber(cell)
	return ok && value >= 0 && value <= 1
}

var edgeListHeader = regexp.MustCompile(`(?i)^(from,to|source,target|src,dst|origin,destination|row,col(umn)?),`)

// isEdgeList reports whether a table of three columns has one transition on each line.
func (t *table) isEdgeList(top, side []string) bool {
	if edgeListHeader.MatchString(strings.Join(top, ",")) {
		return true
	}
	hasLabelPair := func(r record) bool { return isText(r.firstCell) && r.laterText != "" }
	return len(side) > 3 && checkDistinct(side[1:]) != nil && (len(side) > 4 || hasLabelPair(t.records[1]))
}
