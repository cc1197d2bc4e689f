package exact

import (
	"math"
	"strconv"

	"github.com/lockstep-mcmc/lockstep/engine"
)

// roundoff is the spacing of float64 at 1.
const roundoff = 0x1p-52

// minNormal is the smallest float64 with full precision.
const minNormal = 0x1p-1022

// distance is a computed distance and its absolute error, as natural logarithms.
type distance struct{ logValue, logError float64 }

var zeroDistance = distance{math.Inf(-1), math.Inf(-1)}

// addLogs returns log(eᵃ + eᵇ).
func addLogs(a, b float64) float64 {
	if math.IsInf(min(a, b), -1) {
		return max(a, b)
	}
	return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
}

// isResolved reports whether the distance has at least one known digit.
func (d distance) isResolved() bool { return d.logValue > d.logError+1.2*math.Ln10 }

// mayBeAtMost and isAtMost compare the ends of the error interval with a threshold.
func (d distance) mayBeAtMost(logThreshold float64) bool {
	return d.logValue <= addLogs(logThreshold, d.logError)
}

func (d distance) isAtMost(logThreshold float64) bool {
	return addLogs(d.logValue, d.logError) <= logThreshold
}

// roundToError rounds value to the last decimal whose unit is at least absoluteError.
func roundToError(value, absoluteError float64) float64 {
	if absoluteError == 0 || value == 0 || math.IsInf(value, 0) {
		return value
	}
	decimals := max(-math.Ceil(math.Log10(absoluteError)), 0)
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'f', int(decimals), 64), 64)
	return rounded + 0 // not −0
}

// roundErrorUp rounds an error estimate up to a power of ten, which then also
// covers the rounding by [roundToError].
func roundErrorUp(absoluteError float64) float64 {
	return math.Pow10(int(max(math.Ceil(math.Log10(2*absoluteError)), -400)))
}

// roundToKnownDigits returns the known digits of the distance and of its decimal logarithm, and
// the logarithm of its error. An unresolved distance is unknown, and below that error.
func (d distance) roundToKnownDigits() (value, log10 engine.Number, log10Error *engine.Number) {
	roundUp := func(logError float64) *engine.Number {
		return new(engine.Number(math.Ceil(10*logError/math.Ln10) / 10))
	}
	if d == zeroDistance {
		return 0, engine.Number(d.logValue), nil
	}
	if !d.isResolved() {
		return engine.Unknown(), engine.Unknown(), roundUp(addLogs(d.logValue, d.logError))
	}
	logValue := min(d.logValue, 0)
	relativeError := math.Exp(d.logError-logValue) - logValue*roundoff
	value = engine.Unknown()
	if unrounded := math.Exp(logValue); unrounded >= minNormal {
		value = engine.Number(roundToError(unrounded, max(2*unrounded*relativeError, math.SmallestNonzeroFloat64)))
	}
	return value, engine.Number(roundToError(logValue/math.Ln10, relativeError)), roundUp(logValue + math.Log(relativeError))
}
