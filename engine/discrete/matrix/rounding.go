package matrix

import (
	"bytes"
	"math"
	"strconv"
	"sync"
)

const (
	// maxSumError bounds the error of a row's sum that any rounding may explain.
	maxSumError = 0.005
	// An error that the row's format does not explain is accepted up to
	// maxLeavingFraction of the probability of leaving the state, if it is below
	// float32SumError or the rounding of entries with unequal numbers of decimals.
	maxLeavingFraction = 0.05
	float32SumError    = 1e-6
	// Spreadsheets round ties up, so 1/16 and 15/16 become 0.063 and 0.938. Such an excess is
	// within tieTolerance of the format's bound. It is accepted up to maxTieFraction of
	// the probability of leaving; doubled entries give a fraction of 1/2.
	tieTolerance, maxTieFraction = 1e-4, 0.25
	// float32EntryError is 1.5 ulps of a float32 just below 1.
	float32EntryError = 0x1.8p-24
	// Rounding to float32Decimals or fewer decimals hides the error of a float32.
	float32Decimals = 7
	// float64SumError and absorbingSumError allow for the arithmetic that computed a row.
	float64SumError, absorbingSumError = 0x1p-48, 1e-12
	// maxRoundedZeros is the number of zeros in a row that may each hide half a unit.
	maxRoundedZeros = 20
	// A diagonal entry from minSlowDiagonal up is far less accurate than the others.
	minSlowDiagonal = 0.99
)

// rowSum describes how a row misses a sum of 1.
type rowSum struct {
	excess    float64 // the sum minus 1
	isRounded bool    // rounding explains the excess
	// fromDiagonal says that the rounding of a diagonal entry near 1 alone explains it.
	fromDiagonal bool
	// misfit is |excess|, or 0 if that is float64 rounding or the diagonal is written as 1.
	misfit float64
}

// sumChecker judges the row sums of one matrix.
type sumChecker struct {
	matrix  *Matrix
	leaving []float64
	// getZeroError returns the largest value that a zero may have been rounded from.
	getZeroError func() float64
}

func newSumChecker(m *Matrix, dense bool) sumChecker {
	return sumChecker{m, m.sumOffDiagonals(), sync.OnceValue(func() float64 {
		if !dense {
			return 0
		}
		return computeHalfUnit(inferFormat(m.Chances).decimals)
	})}
}

func (c sumChecker) checkRow(row int) rowSum {
	_, values := c.matrix.Row(row)
	diagonal, leaving := c.matrix.At(row, row), c.leaving[row]
	excess := total(values) - 1
	size, summationError := math.Abs(excess), float64(len(values))*0x1p-52
	switch {
	case size <= summationError:
		return rowSum{excess: excess, isRounded: true, fromDiagonal: diagonal >= minSlowDiagonal}
	case !(size <= maxSumError):
		return rowSum{excess: excess, misfit: size}
	}

	format := inferFormat(values)
	diagonalError := float64SumError + summationError
	if diagonal > 0 {
		diagonalError += boundDiagonalError(diagonal, format)
	}
	formatError := diagonalError
	targets, _ := c.matrix.Row(row)
	for i, value := range values {
		if int(targets[i]) != row {
			formatError += format.boundError(value)
		}
	}
	// Zeros never explain the deficit of an absorbing state: it would not be absorbing.
	if leaving == 0 {
		formatError = max(formatError, absorbingSumError)
	} else if excess < 0 && size > formatError {
		formatError += float64(float64(min(c.matrix.States()-len(values), maxRoundedZeros)) * c.getZeroError())
	}

	isTie := excess > 0 && size <= (1+tieTolerance)*formatError && size <= maxTieFraction*leaving
	sum := rowSum{
		excess:       excess,
		isRounded:    size <= formatError || isTie || size <= maxLeavingFraction*leaving && size <= max(float32SumError, boundMixedRounding(values)),
		fromDiagonal: diagonal >= minSlowDiagonal && size <= diagonalError,
	}
	if diagonal != 1 || !sum.fromDiagonal {
		sum.misfit = size
	}
	return sum
}

// boundDiagonalError bounds the rounding error of a positive diagonal entry.
func boundDiagonalError(diagonal float64, format numberFormat) float64 {
	if diagonal == 1 {
		return computeHalfUnit(3) // as 1.000
	}
	bound := format.boundError(diagonal)
	// A float32 is printed in the row's format, or with the fewest digits that identify it.
	isFloat32 := math.Abs(float64(float32(diagonal))-diagonal) <= bound ||
		strconv.FormatFloat(diagonal, 'e', -1, 32) == strconv.FormatFloat(diagonal, 'e', -1, 64)
	if isFloat32 && format.decimals > float32Decimals {
		return max(bound, float32EntryError)
	}
	return bound
}

// numberFormat is the precision that values were printed with, which is either
// a number of decimals or a number of significant digits.
type numberFormat struct{ decimals, digits int }

// inferFormat returns the shortest format that prints all the values exactly.
func inferFormat(values []float64) (format numberFormat) {
	for _, value := range values {
		digits, exponent := countDigits(value)
		format = numberFormat{max(format.decimals, digits-1-exponent), max(format.digits, digits)}
	}
	return format
}

// boundError bounds the error of a value that was rounded to the format.
func (f numberFormat) boundError(value float64) float64 {
	_, exponent := countDigits(value)
	return computeHalfUnit(min(f.decimals, f.digits-1-exponent))
}

// boundMixedRounding bounds the error of a sum if each value was rounded to its own
// number of decimals. One with fewer than three has lost trailing zeros, as 0.170 does.
func boundMixedRounding(values []float64) (bound float64) {
	var shortCount, maxError float64
	for _, value := range values {
		digits, exponent := countDigits(value)
		if decimals := digits - 1 - exponent; decimals < 3 {
			shortCount++
		} else {
			bound, maxError = bound+computeHalfUnit(decimals), max(maxError, computeHalfUnit(decimals))
		}
	}
	return bound + float64(shortCount*maxError)
}

// computeHalfUnit is just under half a unit of the last decimal, so that two entries
// explain a whole unit only as a tie: 0.999 and a doubled 0.001 are rejected.
func computeHalfUnit(decimals int) float64 { return 0.49999 / math.Pow10(decimals) }

// countDigits returns the significant digits and the exponent of the shortest
// decimal form of a positive, finite value.
func countDigits(value float64) (digits, exponent int) {
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(make([]byte, 0, 32), value, 'e', -1, 64), []byte("e"))
	exponent, _ = strconv.Atoi(string(power)) // AppendFloat wrote it
	return max(len(mantissa)-1, 1), exponent
}
