package gibbs

import (
	"math"

	"github.com/lockstep-mcmc/lockstep/engine"
)

// scores is one row of a tally.
type scores struct {
	t           int64
	columns     []engine.Moments
	independent bool // no population has been resampled
}

func (s scores) pairs() int64 { return s.columns[pairUpper].Count }

// units returns the moments of the independent units behind the two scores.
func (s scores) units() (upper, tv engine.Moments) {
	if s.independent {
		return s.columns[pairUpper], s.columns[pairTV]
	}
	return s.columns[blockUpper], s.columns[blockTV]
}

// typical is the size of the scores that make up the bound's mean, E[x²]/E[x],
// in the units of the row's columns.
func (s scores) typical() float64 {
	m := s.columns[pairUpper]
	return m.Mean + m.Squares/float64(m.Count)/m.Mean
}

// upper estimates the coupling bound by its plain mean.
func (s scores) upper(c engine.Confidence) engine.LogEstimate {
	m, _ := s.units()
	estimate := c.EstimatePositiveMean(m, s.typical()/float64(s.pairs()))
	if s.columns[vanished].Count > 0 {
		return engine.AtMost(estimate.High)
	}
	return estimate
}

// predictUpperHigh returns the logarithm of the least upper end for the plain mean. A
// resampled population that lacks the largest growth factors does not show its variance,
// so this takes that from the rate's independent simulation, which may be nil.
func (s scores) predictUpperHigh(rate *rateEstimate, c engine.Confidence) float64 {
	const safetyFactor = 2.5 // small populations understate the variance of skewed factors
	logUpper := s.columns[pairUpper].LogMean()
	if rate == nil || s.independent {
		return logUpper
	}
	return logUpper + safetyFactor*c.Normal()*math.Sqrt(s.predictPairVariance(rate, rate.Small)/float64(s.pairs()))
}

// predictPairVariance returns the variance of a population's logarithm times its size, if
// it grows as the small populations did: each step of decay adds twice their correction.
func (s scores) predictPairVariance(rate *rateEstimate, small growthRate) float64 {
	steps := min(float64(s.t), math.Abs(s.columns[pairUpper].LogMean()/rate.getLogRate()))
	return 2 * small.Correction * steps * smallPopulationSize
}

// setTV records the witness's score in a row; see [descent.missing].
func (s scores) setTV(row *engine.Row, how scoring, missing float64, c engine.Confidence) {
	upper, tv := s.units()
	scale := int(tv.Scale)
	reach := how.Ramp.reach(math.Ldexp(s.typical(), scale), math.Ldexp(upper.Mean, scale), math.Ldexp(math.Abs(tv.Mean), scale))
	halfWidth := c.HalfWidth(tv, math.Ldexp(reach, -scale)/float64(s.pairs()))
	// A sample of skewed scores whose mean is low also has a low variance. The
	// pilot's is independent of that.
	halfWidth = max(math.Ldexp(halfWidth, scale), c.Normal()*how.Deviation/math.Sqrt(float64(s.pairs())))
	value, stdErr := math.Ldexp(tv.Mean, scale), math.Ldexp(tv.StdErr(), scale)
	shortfall := how.Shortfall + missing*(max(value, 0)+halfWidth)
	if !s.independent { // populations' means are right-skewed, and may be few
		shortfall += c.ComputeSkewMargin(tv.Count, 0) * stdErr
	}
	row.SetTV(value, stdErr, halfWidth, shortfall)
}

// even reports whether the populations' means are close enough to each other for
// their plain mean to be nearly normal.
func (s scores) even() bool {
	return s.independent || s.unevenness() <= math.Log1p(math.Sqrt(float64(s.columns[blockLog].Count))/10)
}

func (s scores) unevenness() float64 { return s.columns[blockLog].Variance() }
