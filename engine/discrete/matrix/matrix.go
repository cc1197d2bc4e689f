// Package matrix holds the transition matrix of a finite Markov chain: it reads
// one from a file, checks that the chain mixes, and finds its stationary law.
package matrix

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// Matrix is a transition matrix whose chain converges to one law from every
// start. It is made by [New] or [Read]; the fields are exported so that it can
// be stored, and must not be changed.
type Matrix struct {
	Names []string // nil if the states are called 1, 2, …
	// RowLabels are the rows' default labels, if Names come from the columns.
	RowLabels []string
	// The positive entries of row i are at Offsets[i]…Offsets[i+1]−1 of Targets
	// and Chances, by rising column.
	Offsets []int
	Targets []int32
	Chances []float64
	// InputDiagonal is the input's diagonal entry for each row in which it was
	// replaced by 1 minus the other entries, and 0 for the rest. It may be nil.
	InputDiagonal []float64

	Transient int     // the number of transient states
	Rounding  float64 // the largest rounding error of a row's sum in the input
}

// Entry is the probability of a step between two states, numbered from 0.
type Entry struct {
	From, To int32
	Chance   float64
}

func accumulate(counts []int) {
	for i := 1; i < len(counts); i++ {
		counts[i] += counts[i-1]
	}
}

// transposed has only the three slices of entries.
func (m *Matrix) transposed() *Matrix {
	t := &Matrix{Offsets: make([]int, len(m.Offsets)), Targets: make([]int32, len(m.Targets)), Chances: make([]float64, len(m.Targets))}
	for _, to := range m.Targets {
		t.Offsets[to+1]++
	}
	accumulate(t.Offsets)
	next := slices.Clone(t.Offsets)
	for from := range m.States() {
		targets, chances := m.Row(from)
		for i, to := range targets {
			t.Targets[next[to]], t.Chances[next[to]] = int32(from), chances[i]
			next[to]++
		}
	}
	return t
}

// total adds in order, so that it is the same on every CPU.
func total(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum
}

// States is the number of states.
func (m *Matrix) States() int { return len(m.Offsets) - 1 }

// Row returns the states that can follow one, in order, and their chances.
func (m *Matrix) Row(from int) (targets []int32, chances []float64) {
	first, end := m.Offsets[from], m.Offsets[from+1]
	return m.Targets[first:end], m.Chances[first:end]
}

// At is the chance of one step.
func (m *Matrix) At(from, to int) float64 {
	targets, chances := m.Row(from)
	if len(targets) == m.States() {
		return chances[to]
	}
	if i, found := slices.BinarySearch(targets, int32(to)); found {
		return chances[i]
	}
	return 0
}

// Name is the name of a state.
func (m *Matrix) Name(state int) string {
	if m.Names == nil {
		return strconv.Itoa(state + 1)
	}
	return m.Names[state]
}

func (m *Matrix) quote(state int) string {
	if m.Names == nil {
		return m.Name(state)
	}
	return fmt.Sprintf("%.40q", m.Names[state])
}

// State returns the state of a name. Without an exact match, case is ignored and
// numbers are compared by value. If no name has a digit, a state's number from 1
// is accepted too. Option is how an error refers to the name.
func (m *Matrix) State(option, name string) (int, error) {
	aliases := m.RowLabels
	if aliases == nil {
		aliases = listStateNumbers(m.Names, m.States())
	}
	for _, labels := range [][]string{m.Names, aliases} {
		if state, found := findLabel(labels, name); found {
			return state, nil
		}
	}
	return 0, input.Errorf("%s is %q; it must name a state, from %s to %s", option, name, m.quote(0), m.quote(m.States()-1))
}

// Digest is the SHA-256 hash, in hexadecimal, of the input's row labels and of
// its entries divided by their row's sum. Stored case IDs depend on it.
func (m *Matrix) Digest() string {
	hash := sha256.New()
	var row []byte
	for from := range m.States() {
		label := m.Name(from)
		if m.RowLabels != nil {
			label = m.RowLabels[from]
		}
		targets, values := m.Row(from)
		if m.InputDiagonal != nil && m.InputDiagonal[from] != 0 {
			values = slices.Clone(values)
			values[slices.Index(targets, int32(from))] = m.InputDiagonal[from]
			divideBySum(values)
		}
		row = binary.LittleEndian.AppendUint32(strconv.AppendQuote(row[:0], label), uint32(len(targets)))
		for i, to := range targets {
			row = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(row, uint32(to)), math.Float64bits(values[i]))
		}
		_, _ = hash.Write(row) // a hash never fails
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Notes say what a reader of results should know about the matrix.
func (m *Matrix) Notes() []string {
	notes := []string{}
	if m.Rounding > 1e-12 {
		notes = append(notes, fmt.Sprintf("the rows summed to 1 only within %.2g, and were rescaled", m.Rounding))
	}
	if m.Transient > 0 {
		notes = append(notes, fmt.Sprintf("the chain is reducible: %d of %d states are transient, and it converges on the rest", m.Transient, m.States()))
	}
	return notes
}
