package matrix

import (
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

const (
	// decisiveMisfitRatio is the factor by which the rows or the columns must be
	// closer to a sum of 1 to determine the orientation.
	decisiveMisfitRatio = 100
	// The largest relative difference between the stationary laws of a matrix and
	// its transpose, if the columns are decisively closer, and if neither is.
	transposedLawTolerance, ambiguousLawTolerance = 1e-6, 0.01
	// Columns whose sums miss 1 by up to maxCoarseError may be probabilities with two
	// decimals. They count as such if a row misses it by coarseMisfitRatio times more.
	maxCoarseError, coarseMisfitRatio = 0.035, 3

	transposeHint = "transpose the matrix, so that row i holds the probabilities of the steps from state i"
)

// checkOrientation rejects a matrix whose columns may be the transition
// probabilities, unless it is so nearly doubly stochastic that the law is the same.
func (m *Matrix) checkOrientation(rows sumReport, unit float64, normalize, dense bool) error {
	rowSums, columnSums := m.sumRowsAndColumns()
	worstRow, rowMisfit := findWorstSum(rowSums)
	_, columnMisfit := findWorstSum(columnSums)
	if columnMisfit > maxCoarseError {
		return nil
	}
	transpose := m.transposed()
	columns := newSumChecker(transpose, dense).checkRows()
	switch {
	case columns.invalidRow >= 0 && rows.invalidRow >= 0 && rowMisfit > coarseMisfitRatio*columnMisfit:
		return m.newTransposedError(worstRow, unit) // normalize would rescale it by rows
	case columns.invalidRow >= 0:
		return nil
	case rows.invalidRow >= 0, rows.maxMisfit > decisiveMisfitRatio*columns.maxMisfit:
		if rows.invalidRow < 0 && haveSameLaw(m, transpose, transposedLawTolerance) {
			return nil
		}
		return m.newTransposedError(worstRow, unit)
	case normalize, columns.maxMisfit > decisiveMisfitRatio*rows.maxMisfit, haveSameLaw(m, transpose, ambiguousLawTolerance):
		return nil
	}
	return input.Errorf("both the rows and the columns sum to %g only within rounding, and the two readings have different stationary laws; "+
		"give more digits, confirm the rows with --normalize, or %s", unit, transposeHint)
}

// findWorstSum returns the index of the sum that is farthest from 1, and that distance.
func findWorstSum(sums []float64) (index int, misfit float64) {
	for i, sum := range sums {
		if math.Abs(sum-1) > misfit {
			index, misfit = i, math.Abs(sum-1)
		}
	}
	return index, misfit
}

func (m *Matrix) newTransposedError(row int, unit float64) error {
	_, values := m.Row(row)
	return input.Errorf("the columns sum to %g but the rows do not (row %s sums to %.15g); %s", unit, m.quote(row), unit*total(values), transposeHint)
}

// haveSameLaw compares the stationary laws of a nearly stochastic matrix and its
// transpose, to a relative tolerance. If either is unavailable, it compares each
// state's probabilities of leaving.
func haveSameLaw(m, transpose *Matrix, tolerance float64) bool {
	isClose := func(a, b float64) bool { return math.Abs(a-b) <= tolerance*max(a, b) }
	outflows, inflows, minEntry := m.sumOffDiagonals(), transpose.sumOffDiagonals(), slices.Min(m.Chances)
	if slices.EqualFunc(outflows, inflows, func(a, b float64) bool { return math.Abs(a-b) <= transposedLawTolerance*minEntry }) {
		return true
	}
	law, err := m.Stationary()
	transposeLaw, transposeErr := transpose.Stationary()
	if err != nil || transposeErr != nil {
		return slices.EqualFunc(outflows, inflows, isClose)
	}
	return slices.EqualFunc(law, transposeLaw, isClose)
}
