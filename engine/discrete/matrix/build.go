package matrix

import (
	"cmp"
	"iter"
	"math"
	"runtime"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// Limits on the size of a [Matrix].
const (
	MaxStates  = 1_000_000
	MaxEntries = 50_000_000 // nonzero entries, counting repeated ones
)

// Options say how entries are interpreted. The zero value requires probabilities
// or percentages.
type Options struct {
	// Normalize divides each row by its sum, for counts or weights.
	Normalize bool
}

// New returns the matrix with the given entries, of which repeated ones are
// added. Names may be nil. A matrix that is not stochastic, or whose chain is
// periodic or has several closed classes, is an [input.Error].
func New(states int, entries []Entry, names []string) (*Matrix, error) {
	return Options{}.New(states, entries, names)
}

// New is the function [New] with options.
func (o Options) New(states int, entries []Entry, names []string) (*Matrix, error) {
	return o.buildMatrix(rawMatrix{stateCount: states, entries: slices.Values(entries), names: names})
}

// FromRows is [New] for a dense matrix.
func FromRows(rows [][]float64, names []string) (*Matrix, error) {
	return Options{}.FromRows(rows, names)
}

// FromRows is the function [FromRows] with options.
func (o Options) FromRows(rows [][]float64, names []string) (*Matrix, error) {
	for from, row := range rows {
		if len(row) != len(rows) {
			return nil, newRowLengthError(from, len(row), len(rows))
		}
	}
	entries := func(yield func(Entry) bool) {
		for from, row := range rows {
			for to, value := range row {
				if !yield(Entry{int32(from), int32(to), value}) {
					return
				}
			}
		}
	}
	return o.buildMatrix(rawMatrix{stateCount: len(rows), entries: entries, names: names, dense: true})
}

func newRowLengthError(row, length, rowCount int) error {
	return input.Errorf("row %d has %d entries, but there are %d rows; the matrix must be square", row+1, length, rowCount)
}

// rawMatrix is the input of every format, before its entries are validated.
type rawMatrix struct {
	stateCount       int
	entries          iter.Seq[Entry] // it is iterated more than once
	names, rowLabels []string        // as in Matrix
	dense            bool            // zeros were written out, so they may be rounded
}

func (o Options) buildMatrix(raw rawMatrix) (*Matrix, error) {
	if err := input.Between("the number of states", raw.stateCount, 1, MaxStates); err != nil {
		return nil, err
	}
	if raw.names != nil && len(raw.names) != raw.stateCount {
		return nil, input.Errorf("there are %d names for %d states", len(raw.names), raw.stateCount)
	}
	if err := checkDistinct(raw.names); err != nil {
		return nil, err
	}
	m := &Matrix{Names: raw.names, RowLabels: raw.rowLabels}
	if err := m.storeEntries(raw); err != nil {
		return nil, err
	}
	// The input is larger than m. Collecting it at once lowers the peak by about 40%.
	if raw.entries = nil; len(m.Chances) > MaxEntries/10 {
		runtime.GC()
	}
	if err := m.makeStochastic(o.Normalize, raw.dense); err != nil {
		return nil, err
	}
	closed, err := m.closedClass()
	if err != nil {
		return nil, err
	}
	m.Transient = raw.stateCount - len(closed)
	return m, nil
}

// A negative entry is read as 0 if its magnitude is at most maxNegativeError, and
// at most maxNegativeFraction of a nonzero probability of leaving its state.
const maxNegativeError, maxNegativeFraction = 1e-12, 1e-6

// storeEntries validates the entries and sorts the positive ones into rows.
func (m *Matrix) storeEntries(raw rawMatrix) error {
	m.Offsets = make([]int, raw.stateCount+1)
	var negatives []Entry
	for e := range raw.entries {
		switch {
		case min(e.From, e.To) < 0 || int(max(e.From, e.To)) >= raw.stateCount:
			return input.Errorf("there is an entry in row %d, column %d, but only %d states", e.From+1, e.To+1, raw.stateCount)
		case !(e.Chance >= -maxNegativeError && e.Chance <= math.MaxFloat64):
			return m.newEntryError(e)
		case e.Chance < 0:
			negatives = append(negatives, e)
		case e.Chance > 0:
			m.Offsets[e.From+1]++
		}
	}
	accumulate(m.Offsets)
	entryCount := m.Offsets[raw.stateCount]
	if err := checkEntryCount(entryCount); err != nil {
		return err
	}
	m.Targets, m.Chances = make([]int32, entryCount), make([]float64, entryCount)
	next := slices.Clone(m.Offsets)
	for e := range raw.entries {
		if e.Chance > 0 {
			m.Targets[next[e.From]], m.Chances[next[e.From]] = e.To, e.Chance
			next[e.From]++
		}
	}
	m.sortRows()

	if negatives != nil {
		leaving := m.sumOffDiagonals()
		for _, e := range negatives {
			if leaving[e.From] > 0 && -e.Chance > maxNegativeFraction*leaving[e.From] {
				return m.newEntryError(e)
			}
		}
	}
	return nil
}

func checkEntryCount(count int) error {
	if count > MaxEntries {
		return input.Errorf("the matrix exceeds the limit of %d nonzero entries", MaxEntries)
	}
	return nil
}

func (m *Matrix) newEntryError(e Entry) error {
	hint := ""
	if e.From == e.To && e.Chance < 0 {
		hint = " (for a rate matrix Q, give exp(tQ))"
	}
	return input.Errorf("the entry in row %s, column %s is %v; it must be a probability%s", m.quote(int(e.From)), m.quote(int(e.To)), e.Chance, hint)
}

// sortRows orders each row by column, and adds repeated entries in input order.
func (m *Matrix) sortRows() {
	var row []Entry
	end := 0
	for from := range m.States() {
		targets, values := m.Row(from)
		row = slices.Grow(row[:0], len(targets))
		for i, to := range targets {
			row = append(row, Entry{To: to, Chance: values[i]})
		}
		slices.SortStableFunc(row, func(a, b Entry) int { return cmp.Compare(a.To, b.To) })
		m.Offsets[from] = end
		for i, e := range row {
			if i > 0 && e.To == row[i-1].To {
				m.Chances[end-1] += e.Chance
				continue
			}
			m.Targets[end], m.Chances[end] = e.To, e.Chance
			end++
		}
	}
	m.Offsets[m.States()], m.Targets, m.Chances = end, m.Targets[:end], m.Chances[:end]
}
