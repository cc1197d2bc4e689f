package gibbs

import (
	"math"

	"github.com/lockstep-mcmc/lockstep/engine"
)

// Far out, each population's mean is a product of many random factors. It is
// unbiased, but its mean comes from populations too rare to occur. So the tail
// is estimated by the mean of the logarithms, plus the amount by which that is
// low: ln E[f] − E[ln f] for the factor f of each span of steps.

// tailEstimate is the logarithm of the bound at a row of the far tail.
type tailEstimate struct {
	Value, StdErr float64
	Correction    float64 // included in Value
	Freedom       int64   // of StdErr
}

const (
	// leastSpans is how many factors give a better correction than the spread of
	// the populations does.
	leastSpans = 32
	// correctionDoubt is the share of the correction that is added to the
	// half-width, since adjacent spans are not quite independent. It is for full
	// populations, and grows as 1/size for smaller ones, whose spans are shorter.
	correctionDoubt = 0.15
)

func (s scores) tail(span int64) tailEstimate {
	logs, factors, factorLogs := s.columns[blockLog], s.columns[spanFactor], s.columns[spanLog]
	variance, freedom := logs.Variance(), logs.Count-1
	correction := variance / 2
	if factors.Count >= leastSpans {
		spans := float64(s.t) / float64(span)
		correction, freedom = spans*(factors.LogMean()-factorLogs.Mean), factors.Count-1
		if variance = spans * factorLogs.Variance(); logs.Count > 1 {
			variance = max(variance, logs.Variance())
		}
	}
	stdErr := math.Sqrt(variance/float64(logs.Count) + 2*correction*correction/float64(freedom))
	return tailEstimate{logs.Mean + correction, stdErr, correction, freedom}
}

func (e tailEstimate) estimate(c engine.Confidence, populationSize int64) engine.LogEstimate {
	if e.Freedom < 1 {
		return engine.AtMost(0)
	}
	half := c.Student(e.Freedom)*e.StdErr + correctionDoubt*blockPairs/float64(populationSize)*e.Correction
	skew := c.ComputeSkewMargin(e.Freedom+1, 0) * e.StdErr
	return engine.LogEstimate{Value: e.Value, Low: e.Value - half, High: e.Value + half + skew, RelativeErr: e.StdErr}
}

const (
	// leastTailPopulation is the least size that a tail is estimated with.
	leastTailPopulation = 64
	// maxCorrection limits ln E[f] − E[ln f] for the growth f of one population over one
	// relaxation time or one step, whichever is longer. Beyond it the growth comes from
	// so few pairs that a run lacks the largest factors.
	maxCorrection = 0.003
)

// tailIsReliable requires that the rate is clear of the continuous spectrum, and that
// growth is spread over many pairs.
func (d *Design) tailIsReliable() bool {
	size := populationSize(d.Options)
	if size < leastTailPopulation || !d.hasIsolatedRate() {
		return false
	}
	// The small populations measure the correction best; it falls as 1/size.
	correction := d.Rate.Small.Correction * smallPopulationSize / float64(size)
	return correction <= maxCorrection*min(1, -d.Rate.getLogRate())
}

func (d *Design) hasIsolatedRate() bool {
	return d.Rate != nil && d.Problem.isolates(d.Rate.getLogRate())
}
