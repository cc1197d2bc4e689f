package matrix

import (
	"slices"
	"strings"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

const (
	// maxCaptionCount limits the titles, remarks and margins around a table.
	maxCaptionCount = 1000
	// maxTextBytes limits the text that is kept of all rows' labels and invalid cells.
	maxTextBytes = 64 << 20
)

// record is a row of cells, in memory proportional to its nonzero numbers.
type record struct {
	line, width int
	first, end  int    // the filled cells lie in [first, end)
	filledCount int    // the number of cells that are not empty
	firstCell   string // the cell at first, which may be a label
	laterText   string // the first cell after that which is not a number
	entries     []Entry
}

// getCell returns the cell in a column up to r.first.
func (r record) getCell(column int) string {
	if column == r.first {
		return r.firstCell
	}
	return ""
}

// findText returns the first cell that is not a number, from a column up to r.first+1.
func (r record) findText(column int) string {
	if column <= r.first && isText(r.firstCell) {
		return r.firstCell
	}
	return r.laterText
}

// recordList collects the rows of a dense matrix within the limits on its size.
type recordList struct {
	records                         []record
	maxWidth, entryCount, textBytes int
	buffer                          []Entry
}

func (l *recordList) appendRecord(line int, cells []string) error {
	r := record{line: line, width: len(cells)}
	l.buffer = l.buffer[:0]
	for column, cell := range cells {
		if cell == "" {
			continue
		}
		if r.filledCount == 0 {
			r.first, r.firstCell = column, strings.Clone(cell)
		}
		r.filledCount, r.end = r.filledCount+1, column+1
		if value, ok := parseNumber(cell); ok && value != 0 {
			l.buffer = append(l.buffer, Entry{To: int32(column), Chance: value})
		} else if !ok && column > r.first && r.laterText == "" {
			r.laterText = strings.Clone(cell)
		}
	}
	r.entries = slices.Clone(l.buffer)
	l.records, l.maxWidth = append(l.records, r), max(l.maxWidth, r.width)
	l.entryCount, l.textBytes = l.entryCount+len(r.entries), l.textBytes+len(r.firstCell)+len(r.laterText)
	switch {
	case r.width > maxDenseStates:
		return input.Errorf("a row has %d cells, which exceeds the limit of %d; use Matrix Market's coordinate format", r.width, maxDenseStates)
	case len(l.records) > l.maxWidth+maxCaptionCount:
		return input.Errorf("there are at least %d rows of at most %d cells; the matrix must be square, or a list of entries in Matrix Market format", len(l.records), l.maxWidth)
	case l.textBytes > maxTextBytes:
		return input.Errorf("the labels and other text exceed the limit of %d bytes", maxTextBytes)
	}
	return checkEntryCount(l.entryCount)
}

// convertRecords returns the square matrix whose first column is firstColumn of the records.
func convertRecords(records []record, firstColumn int, pairing labelPairing) rawMatrix {
	entries := func(yield func(Entry) bool) {
		for from, r := range records {
			for _, e := range r.entries {
				if e.From, e.To = int32(from), e.To-int32(firstColumn); e.To < 0 {
					continue // a numeric label
				}
				if pairing.columnStates != nil {
					e.To = pairing.columnStates[e.To]
				}
				if !yield(e) {
					return
				}
			}
		}
	}
	return rawMatrix{stateCount: len(records), entries: entries, names: pairing.names, rowLabels: pairing.rowLabels, dense: true}
}
