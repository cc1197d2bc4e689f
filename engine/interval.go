package engine

import (
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/stat/distuv"
)

// Confidence is the level of a two-sided interval.
type Confidence float64

// Normal is the number of standard errors in an interval's half-width.
func (c Confidence) Normal() float64 { return -distuv.UnitNormal.Quantile((1 - float64(c)) / 2) }

// Student is the same for a standard error with the given degrees of freedom.
func (c Confidence) Student(freedom int64) float64 {
	if freedom < 1 {
		return math.Inf(1)
	}
	if z, n := c.Normal(), float64(freedom); n > 25*max(4, z*z) { // Fisher's expansion
		s := z * z
		return z * (1 + ((s+1)/4+((5*s+16)*s+3)/96/n+(((3*s+19)*s+17)*s-15)/384/n/n)/n)
	}
	last := lastStudent.Load()
	if last == nil || last.confidence != c || last.freedom != freedom {
		last = &student{c, freedom, c.invertStudent(freedom)}
		lastStudent.Store(last)
	}
	return last.quantile
}

// invertStudent bisects the logarithm of the quantile, because gonum's inverse is
// wrong in far tails. The quantile lies between those of the normal and Cauchy laws.
func (c Confidence) invertStudent(freedom int64) float64 {
	tail, law := (1-float64(c))/2, distuv.StudentsT{Sigma: 1, Nu: float64(freedom)}
	low, high := c.Normal(), 1/math.Tan(math.Pi*tail)
	for range 48 {
		if middle := math.Sqrt(low * high); law.Survival(middle) > tail {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// lastStudent saves a slow inversion, which row after row asks for again.
var lastStudent atomic.Pointer[student]

type student struct {
	confidence Confidence
	freedom    int64
	quantile   float64
}

// HalfWidth is the half-width of the interval for the mean of the independent
// units m. A sample may lack a rare kind of pair altogether, so no variance is
// not certainty: as in Wilson's (1927) interval, the width also allows for z²
// more pairs, each of which would move the mean by onePair.
func (c Confidence) HalfWidth(m Moments, onePair float64) float64 {
	z := c.Normal()
	return math.Hypot(c.Student(m.Count-1)*m.StdErr(), z*z*onePair)
}

// LogEstimate is a positive quantity with its interval, in natural logarithms.
// Value is NaN where only the interval is known.
type LogEstimate struct {
	Value, Low, High float64
	RelativeErr      float64 // the standard error over the value
}

// EstimatePositiveMean estimates the mean of positive units; onePair is as for
// [Confidence.HalfWidth]. Such means are right-skewed, so the upper end is set on the
// log scale, with a margin for the skewness that a lognormal law of this variance has.
func (c Confidence) EstimatePositiveMean(m Moments, onePair float64) LogEstimate {
	value, relativeWidth, relativeErr := m.LogMean(), c.HalfWidth(m, onePair)/m.Mean, m.StdErr()/m.Mean
	variation := math.Sqrt(m.Variance()) / m.Mean
	skewMargin := c.ComputeSkewMargin(m.Count, variation*(3+variation*variation)) * relativeErr
	return LogEstimate{
		Value: value, Low: value + math.Log1p(-min(relativeWidth, 1)), High: value + relativeWidth + skewMargin,
		RelativeErr: relativeErr,
	}
}

// ComputeSkewMargin returns the standard errors that the upper end for a mean of count
// right-skewed units needs beyond Student's interval: a sample that lacks the largest
// units has both a low mean and a low variance. It is the first Edgeworth term (Johnson
// 1978). Such a sample understates its skewness too, so that counts as at least an
// exponential law's. The expansion holds only while it is small, so the margin is at
// most the Student quantile itself.
func (c Confidence) ComputeSkewMargin(count int64, skewness float64) float64 {
	const minSkewness = 2
	t := c.Student(count - 1)
	return min(max(skewness, minSkewness)*(2*t*t+1)/(6*math.Sqrt(float64(count))), t)
}

// AtMost is the estimate of a quantity known only to be at most exp(logHigh).
func AtMost(logHigh float64) LogEstimate {
	return LogEstimate{math.NaN(), math.Inf(-1), logHigh, math.NaN()}
}

// smallest is the least float64 that has full precision.
const smallest = 0x1p-1022

// representable is exp(logValue), or unknown if that is positive but too small
// for float64.
func representable(logValue float64) Number {
	if value := math.Exp(logValue); value >= smallest || math.IsInf(logValue, -1) {
		return Number(value)
	}
	return Unknown()
}

// NewRow returns a row in which all that is known is the coupling bound.
func NewRow(t, pairs int64, upper LogEstimate) Row {
	value, low, high := min(upper.Value, 0), min(upper.Low, 0), min(upper.High, 0)
	row := Row{
		T: t, Pairs: pairs,
		TV: Unknown(), TVSE: Unknown(), TVHighBasis: Coupling,
		Upper:          representable(value),
		UpperSE:        representable(value + math.Log(upper.RelativeErr)),
		UpperLow:       representable(low),
		UpperHigh:      representable(high),
		Log10Upper:     Number(value / math.Ln10),
		Log10UpperLow:  Number(low / math.Ln10),
		Log10UpperHigh: Number(high / math.Ln10),
	}
	if !row.UpperHigh.Known() {
		row.UpperHigh = smallest
	}
	row.TVHigh = row.UpperHigh
	return row
}

// SetTV records an estimate of a lower bound on the distance, which falls short
// of the distance by at most shortfall; that may be infinite.
func (r *Row) SetTV(value, stdErr, halfWidth, shortfall float64) {
	high := r.UpperHigh
	if witnessed := Number(max(value, 0) + halfWidth + shortfall); witnessed < high {
		high, r.TVHighBasis = witnessed, Witness
	}
	r.TV, r.TVSE = min(Number(max(value, 0)), high), Number(stdErr)
	r.TVLow, r.TVHigh = max(r.TV-Number(halfWidth), 0), high
}
