package wide

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Row is a row of a matrix of [Float].
type Row struct {
	mantissas []float64
	exponents []int32 // nil while all are 0, which allows vectorized updates
}

// NewRow returns a row of zeros.
func NewRow(length int) Row { return Row{mantissas: make([]float64, length)} }

// At returns the entry in a column.
func (r *Row) At(column int) Float {
	if r.exponents == nil {
		return Float{mantissa: r.mantissas[column]}
	}
	return Float{r.mantissas[column], r.exponents[column]}
}

// Set replaces the entry in a column.
func (r *Row) Set(column int, value Float) {
	if r.exponents == nil && value.exponent != 0 {
		r.exponents = make([]int32, len(r.mantissas))
	}
	if r.mantissas[column] = value.mantissa; r.exponents != nil {
		r.exponents[column] = value.exponent
	}
}

// pivotRow is the part of a row left of its diagonal entry.
type pivotRow struct {
	*Row
	length             int
	pivot              Float
	minEntry, maxEntry float64 // of the non-zero mantissas
}

func newPivotRow(row *Row, length int, pivot Float) pivotRow {
	p := pivotRow{Row: row, length: length, pivot: pivot, minEntry: maxMantissa}
	for _, mantissa := range row.mantissas[:length] {
		if mantissa != 0 {
			p.minEntry, p.maxEntry = min(p.minEntry, mantissa), max(p.maxEntry, mantissa)
		}
	}
	return p
}

// addScaled adds factor·p to r.
func (r *Row) addScaled(factor Float, p *pivotRow) {
	const maxTerm = maxMantissa / (1 << 32) // a sum of such terms is still a mantissa
	unscaled := r.exponents == nil && p.exponents == nil && factor.exponent == 0
	if unscaled && factor.mantissa*p.minEntry >= minMantissa && factor.mantissa*p.maxEntry < maxTerm {
		floats.AddScaled(r.mantissas[:p.length], factor.mantissa, p.mantissas[:p.length])
		return
	}
	for column, mantissa := range p.mantissas[:p.length] {
		if mantissa != 0 {
			r.Set(column, r.At(column).Add(factor.Mul(p.At(column))))
		}
	}
}

// Eliminate censors the states of a square matrix from the last to the first: for
// each k it divides column k above the diagonal by computePivot(k), and adds that
// multiple of row k's first k entries to each earlier row. Row k is final when
// computePivot(k) is called. Eliminate stops and returns false at a pivot of 0.
func Eliminate(rows []Row, computePivot func(k int) Float) bool {
	const panelHeight = 32 // a panel of pivot rows stays in the cache
	pivots := make([]pivotRow, len(rows))
	for end := len(rows); end > 0; end -= panelHeight {
		first := max(end-panelHeight, 0)
		for i := range slices.Backward(rows[:end]) {
			row := &rows[i]
			for k := end - 1; k > i && k >= first; k-- {
				if row.mantissas[k] != 0 {
					factor := row.At(k).Div(pivots[k].pivot)
					row.Set(k, factor)
					row.addScaled(factor, &pivots[k])
				}
			}
			if i < first {
				continue
			}
			if pivots[i] = newPivotRow(row, i, computePivot(i)); pivots[i].pivot.IsZero() {
				return false
			}
		}
	}
	return true
}
