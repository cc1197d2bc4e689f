// Package meeting holds what all chains whose pairs meet exactly have in common:
// histograms of meeting times, and the curve P(T > t) that is read from them.
package meeting

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// Interval is the interval for a probability seen in count of n trials: that of
// Clopper and Pearson (1934), or where both outcomes are many, that of Wilson
// (1927) with a continuity correction.
func Interval(count, n int64, confidence engine.Confidence) (low, high float64) {
	return computeInterval(count, n, computeTail(confidence))
}

// computeTail is the probability with which each end of an interval may miss.
func computeTail(confidence engine.Confidence) float64 { return (1 - float64(confidence)) / 2 }

// computeInterval takes the tail probability, since 1 − tail may round to 1.
func computeInterval(count, n int64, tail float64) (low, high float64) {
	if 2*count > n {
		low, high = computeInterval(n-count, n, tail)
		return 1 - high, 1 - low
	}
	k, trials, z := float64(count), float64(n), -distuv.UnitNormal.Quantile(tail)
	wilson := func(k, z float64) float64 {
		return (k + z*z/2 + z*math.Sqrt(k*(1-k/trials)+z*z/4)) / (trials + z*z)
	}
	switch {
	case count == 0:
		return 0, -math.Expm1(math.Log(tail) / trials)
	case k > 1000*max(1, math.Pow(z/3, 6)): // the normal tail's relative error is about z³/(6√k)
		return wilson(k-0.5, -z), wilson(k+0.5, z)
	}
	lower, upper := newBetaLaw(k, trials-k+1), newBetaLaw(k+1, trials-k)
	return findRoot(func(x float64) float64 { return lower.CDF(x) - tail }, lower.Prob, wilson(k-0.5, -z)),
		findRoot(func(x float64) float64 { return tail - upper.Survival(x) }, upper.Prob, wilson(k+0.5, z))
}

type betaLaw interface {
	CDF(x float64) float64
	Survival(x float64) float64
	Prob(x float64) float64
}

// newBetaLaw takes a gamma law's limit where b is so large that the incomplete beta
// function loses digits.
func newBetaLaw(a, b float64) betaLaw {
	if b < max(1e6, 1000*a) {
		return distuv.Beta{Alpha: a, Beta: b}
	}
	return gammaLimit{distuv.Gamma{Alpha: a, Beta: b + (a-1)/2}}
}

// gammaLimit is the law of X, where −log(1 − X) has a gamma law.
type gammaLimit struct{ gamma distuv.Gamma }

func (g gammaLimit) CDF(x float64) float64      { return g.gamma.CDF(-math.Log1p(-x)) }
func (g gammaLimit) Survival(x float64) float64 { return g.gamma.Survival(-math.Log1p(-x)) }
func (g gammaLimit) Prob(x float64) float64     { return g.gamma.Prob(-math.Log1p(-x)) / (1 - x) }

// findRoot is Newton's method from a guess x, for a rising function on (0, 1) and
// within a bracket. gonum's inverse of the incomplete beta function fails in far tails.
func findRoot(function, derivative func(float64) float64, x float64) float64 {
	low, high := 1e-40, 1.0
	for range 200 {
		value := function(x)
		if value < 0 {
			low = x
		} else {
			high = x
		}
		next := x - value/derivative(x)
		if math.Abs(next-x) <= 1e-6*min(x, 1-x) {
			return next
		}
		if x = next; !(low < x && x < high) {
			x = math.Sqrt(low * high)
		}
	}
	return x
}

// Row is the row at step t, at which unmet of the pairs have not met.
func Row(t, unmet, pairs int64, confidence engine.Confidence) engine.Row {
	return worstRow(t, unmet, unmet, pairs, 1, confidence)
}

// worstRow is [Row] for the largest of several counts. The interval's upper end
// holds as it is, since it is at least that of the worst case in truth. The
// lower end must hold for all at once, and rests on the pairs that are surely unmet.
func worstRow(t, unmet, surely, pairs int64, among int, confidence engine.Confidence) engine.Row {
	share := float64(unmet) / float64(pairs)
	low, high := Interval(unmet, pairs, confidence)
	if among > 1 || surely < unmet {
		low, _ = computeInterval(surely, pairs, computeTail(confidence)/float64(among))
	}
	row := engine.NewRow(t, pairs, engine.LogEstimate{Value: math.Log(share), Low: math.Log(low), High: math.Log(high)})
	row.Upper, row.UpperSE = engine.Number(share), engine.Number(math.Sqrt(share*(1-share)/float64(pairs)))
	return row
}

// Pairs checks the options and returns the number of pairs that they ask for:
// o.Pairs, or enough for the interval of P(T > t) to have a half-width of
// o.Precision at every step, and of o.RelativePrecision·o.Epsilon where it
// crosses o.Epsilon. A RelativePrecision of 0 asks for nothing, and TailPairs is
// not used.
func Pairs(o engine.Options) (int64, error) {
	checked := o
	checked.TailPairs = 1
	if o.RelativePrecision == 0 {
		checked.RelativePrecision = 0.5
	}
	if err := checked.Validate(); err != nil || o.Pairs != 0 {
		return o.Pairs, err
	}
	z := engine.Confidence(o.Confidence).Normal()
	enough := func(p, halfWidth float64) float64 {
		return math.Ceil(z*z*p*(1-p)/(halfWidth*halfWidth) + 2/halfWidth)
	}
	pairs, option, value := enough(0.5, o.Precision), "precision", o.Precision
	if atCrossing := enough(o.Epsilon, o.RelativePrecision*o.Epsilon); o.RelativePrecision != 0 && atCrossing > pairs {
		pairs, option, value = atCrossing, fmt.Sprintf("at epsilon %g, relative-precision", o.Epsilon), o.RelativePrecision
	}
	if !(pairs <= float64(engine.MaxPairs)) {
		return 0, input.Errorf("%s %g needs more than the limit of %.0g pairs", option, value, float64(engine.MaxPairs))
	}
	return int64(pairs), nil
}

// DescribeUnmetPrecision returns a note if the precision that was asked for is not met.
func DescribeUnmetPrecision(r *engine.Result) []string {
	if r.PrecisionMet == nil || *r.PrecisionMet {
		return nil
	}
	if len(r.Curve) == 0 {
		return []string{fmt.Sprintf("precision %g is not met: no step was reached", r.Precision)}
	}
	widest := slices.MaxFunc(r.Curve, func(a, b engine.Row) int { return cmp.Compare(a.UpperHalfWidth(), b.UpperHalfWidth()) })
	return []string{fmt.Sprintf("precision %g is not met: the bound's interval has half-width %.3g at step %d", r.Precision, widest.UpperHalfWidth(), widest.T)}
}
