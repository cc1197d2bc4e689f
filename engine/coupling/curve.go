package coupling

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/internal/meeting"
)

// Bound is an estimate of E max(0, ⌈(τ − T)/lag⌉), where τ is the number of coupled
// steps to the meeting. Unlike a distance it can exceed 1.
type Bound struct {
	T     int64         `json:"t"`
	Value engine.Number `json:"value"`
	SE    engine.Number `json:"se"`
	Low   engine.Number `json:"low"`
	High  engine.Number `json:"high"`
}

// estimateBounds returns the bound at step 0 and at each row. Without a horizon it
// ends once all pairs have met.
func (d *Design[S]) estimateBounds(tally engine.Tally, pairs, unmet int64) []Bound {
	if pairs == 0 {
		return []Bound{}
	}
	estimate := func(t int64, lags engine.Moments, missingCount int64) Bound {
		bound := estimateBound(t, lags, pairs, max(d.lateScore(), sizeBiased(lags)), engine.Confidence(d.Options.Confidence))
		if missingCount > 0 {
			bound.Value, bound.SE, bound.High = engine.Unknown(), engine.Unknown(), engine.Unknown()
		}
		return bound
	}
	initialLags := getCell(tally, initialLagsRow, timeColumn) // every pair scores at step 0
	bounds := []Bound{estimate(0, initialLags, max(unmet, pairs-initialLags.Count))}
	lastAsked := slices.Max(append([]int64{d.Options.Steps}, d.Options.At...))
	for i, t := range d.steps() {
		lags := lagsAt(tally, i)
		if bounds = append(bounds, estimate(t, lags, unmet)); t >= lastAsked && (lags.Count == 0 || d.Options.Steps > 0) {
			break
		}
	}
	return bounds
}

// buildCurve returns the rows from step 1, in which the bounds are cut at 1.
func buildCurve(bounds []Bound, pairs int64) (curve []engine.Row) {
	for _, bound := range bounds[min(1, len(bounds)):] {
		estimate := engine.LogEstimate{Value: math.Log(float64(bound.Value)), Low: math.Log(float64(bound.Low))}
		if bound.High.Known() {
			estimate.High = math.Log(float64(bound.High))
		}
		row := engine.NewRow(bound.T, pairs, estimate)
		row.Upper, row.UpperSE = min(bound.Value, 1), bound.SE
		curve = append(curve, row)
	}
	return curve
}

func getCell(tally engine.Tally, row, column int) engine.Moments {
	if row >= tally.Rows() {
		return engine.Moments{}
	}
	return tally.Row(row)[column]
}

func lagsAt(tally engine.Tally, row int) engine.Moments { return getCell(tally, row, lagsColumn) }

// lateScore is what a late pair that the sample lacks might add to the bound. It
// comes from the pilot, because at a short lag such pairs can be very rare.
func (d *Design[S]) lateScore() float64 { return max(1, float64(d.Longest)/float64(2*d.Lag)) }

// estimateBound estimates the bound from the scores of the pairs that score at all.
//
// If no score exceeds 1 the bound is a probability, with a binomial interval.
// Larger scores make it a weighted sum of counts, so the interval is widened to
// the gamma interval of Fay and Feuer (1997), which allows for one more pair of
// the given weight.
func estimateBound(t int64, lags engine.Moments, pairs int64, weight float64, confidence engine.Confidence) Bound {
	n, scoring := float64(pairs), lags.Count
	sum := math.Round(lags.Mean * float64(scoring))
	lags.Merge(engine.Moments{Count: pairs - scoring})

	low, high := meeting.Interval(scoring, pairs, confidence)
	excess := (sum - float64(scoring)) / n
	gammaLow, _ := computeGammaQuantiles(sum, lags.Squares, confidence)
	_, gammaHigh := computeGammaQuantiles(sum+weight, lags.Squares+weight*weight, confidence)
	return Bound{
		T: t, Value: engine.Number(sum / n), SE: engine.Number(lags.StdErr()),
		Low: engine.Number(min(low+excess, gammaLow/n)), High: engine.Number(max(high+excess, gammaHigh/n)),
	}
}

// computeGammaQuantiles returns the central interval of the gamma law with a mean
// and a variance.
func computeGammaQuantiles(mean, variance float64, confidence engine.Confidence) (low, high float64) {
	if variance == 0 {
		return mean, mean
	}
	shape, tail := mean*mean/variance, (1-float64(confidence))/2
	if shape < 1000 {
		return mathext.GammaIncRegInv(shape, tail) * variance / mean, mathext.GammaIncRegCompInv(shape, tail) * variance / mean
	}
	center, spread := 1-1/(9*shape), confidence.Normal()/(3*math.Sqrt(shape)) // Wilson and Hilferty (1931)
	low, high = center-spread, center+spread
	return mean * low * low * low, mean * high * high * high
}
