package matrix

import (
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// makeStochastic makes every row sum to 1. Without normalize, only rounding is
// corrected. A matrix that may be transposed, or that includes totals, is rejected.
func (m *Matrix) makeStochastic(normalize, dense bool) error {
	inputRowSums, inputColumnSums := m.sumRowsAndColumns()
	if row := slices.Index(inputRowSums, math.Inf(1)); row >= 0 {
		return input.Errorf("the sum of row %s overflows float64", m.quote(row))
	}
	unit := 1.0
	if arePercentages(inputRowSums) || arePercentages(inputColumnSums) {
		unit = 100
		for i, percentage := range m.Chances {
			// Moving the decimal point keeps the digits, which dividing by 100 does not.
			m.Chances[i], _ = parseNumber(strconv.FormatFloat(percentage, 'e', -1, 64) + "%")
		}
	}
	sums := newSumChecker(m, dense).checkRows()
	if sums.maxMisfit > 0 {
		if err := m.checkOrientation(sums, unit, normalize, dense); err != nil {
			return err
		}
	}
	if row := sums.invalidRow; row >= 0 {
		if err := m.checkWeights(); err != nil {
			return err
		}
		if _, values := m.Row(row); !normalize {
			return input.Errorf("row %s sums to %.12g; every row must sum to %g, apart from rounding (for counts or weights, --normalize divides each row by its sum)",
				m.quote(row), unit*total(values), unit)
		}
	}
	if normalize {
		for row := range m.States() {
			_, values := m.Row(row)
			divideBySum(values)
		}
	} else {
		m.correctRounding(sums.rows)
	}
	if slices.Contains(m.Chances, 0) {
		return input.Errorf("an entry underflows float64 when its row is scaled to sum to 1")
	}
	return nil
}

// sumRowsAndColumns returns the sum of each row and of each column.
func (m *Matrix) sumRowsAndColumns() (rowSums, columnSums []float64) {
	rowSums, columnSums = make([]float64, m.States()), make([]float64, m.States())
	for from := range rowSums {
		targets, values := m.Row(from)
		rowSums[from] = total(values)
		for i, to := range targets {
			columnSums[to] += values[i]
		}
	}
	return rowSums, columnSums
}

// arePercentages reports whether most of the sums are 100.
func arePercentages(sums []float64) bool {
	return 2*len(slices.DeleteFunc(sums, func(sum float64) bool { return !isNear(sum, 100) })) > len(sums)
}

// isNear reports whether a sum is the expected one, apart from the coarsest rounding.
func isNear(sum, expected float64) bool { return math.Abs(sum-expected) <= maxSumError*expected }

// sumReport describes the sums of a matrix up to its first invalid row.
type sumReport struct {
	rows       []rowSum
	invalidRow int // −1 if rounding explains every sum
	maxMisfit  float64
}

func (c sumChecker) checkRows() sumReport {
	sums := sumReport{invalidRow: -1}
	for row := 0; row < c.matrix.States() && sums.invalidRow < 0; row++ {
		sum := c.checkRow(row)
		sums.rows, sums.maxMisfit = append(sums.rows, sum), max(sums.maxMisfit, sum.misfit)
		if !sum.isRounded {
			sums.invalidRow = row
		}
	}
	return sums
}

// correctRounding replaces a diagonal entry that accounts for its row's error,
// which keeps the probabilities of leaving a slow state exact. It rescales other rows.
func (m *Matrix) correctRounding(sums []rowSum) {
	leaving := m.sumOffDiagonals()
	for row, sum := range sums {
		m.Rounding = max(m.Rounding, math.Abs(sum.excess))
		switch targets, values := m.Row(row); {
		case sum.excess == 0:
		case sum.fromDiagonal:
			if m.InputDiagonal == nil {
				m.InputDiagonal = make([]float64, m.States())
			}
			i := slices.Index(targets, int32(row))
			m.InputDiagonal[row], values[i] = values[i], 1-leaving[row]
		default:
			divideBySum(values)
		}
	}
}

func divideBySum(values []float64) {
	sum := total(values)
	for i := range values {
		values[i] /= sum
	}
}

// sumOffDiagonals returns each state's probability of leaving.
func (m *Matrix) sumOffDiagonals() []float64 {
	sums := make([]float64, m.States())
	for from := range sums {
		targets, values := m.Row(from)
		for i, to := range targets {
			if int(to) != from {
				sums[from] += values[i]
			}
		}
	}
	return sums
}

var totalLabel = regexp.MustCompile(`(?i)\b(totals?|sums?|all)\b`)

// checkWeights rejects what dividing by the row sums cannot correct: an empty row,
// or a row and column of totals.
func (m *Matrix) checkWeights() error {
	rowSums, columnSums := m.sumRowsAndColumns()
	halfCounts := make([]int, m.States())
	for from, sum := range rowSums {
		targets, values := m.Row(from)
		if len(values) == 0 {
			return input.Errorf("row %s is empty or all zeros; an absorbing state has 1 on the diagonal", m.quote(from))
		}
		for i, to := range targets {
			if isNear(2*values[i], sum) {
				halfCounts[to]++
			}
		}
	}
	for state, halfCount := range halfCounts {
		if halfCount < m.States() || m.States() < 3 {
			continue
		}
		hasColumnTotals := true
		for to, sum := range columnSums {
			hasColumnTotals = hasColumnTotals && isNear(2*m.At(state, to), sum)
		}
		if hasColumnTotals || totalLabel.MatchString(m.Name(state)) {
			return input.Errorf("row and column %s hold totals; remove them", m.quote(state))
		}
	}
	return nil
}
