package engine

import (
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine/random"
)

// NewResult makes a curve's distances consistent, and reads the mixing time, the
// bound's decay and the precision off it. halfWidth measures the interval that
// o.Precision applies to. If the options set no horizon, the curve is cut where
// its bound reaches epsilon.
func NewResult(curve []Row, o Options, halfWidth func(Row) float64) *Result {
	curve = append([]Row{}, curve...)
	makeMonotone(curve)
	if reached := slices.IndexFunc(curve, bounded(o.Epsilon)); o.Steps == 0 && reached >= 0 {
		last := slices.Max(append([]int64{curve[reached].T}, o.At...))
		curve = slices.DeleteFunc(curve, func(r Row) bool { return r.T > last })
	}
	result := &Result{
		Seed: o.Seed, Streams: random.Version, Confidence: o.Confidence, Precision: Unknown(),
		Curve:      curve,
		MixingTime: mixingTime(curve, o.Epsilon),
		UpperDecay: decayRate(curve),
		Notes:      []string{},
	}
	if o.Pairs == 0 {
		result.Precision = Number(o.Precision)
		result.PrecisionMet = new(len(curve) > 0 && !slices.ContainsFunc(curve, func(r Row) bool {
			return halfWidth(r) > o.Precision
		}))
	}
	return result
}

// HalfWidth is half the width of the interval for the distance.
func (r Row) HalfWidth() float64 { return float64(r.TVHigh-r.TVLow) / 2 }

// UpperHalfWidth is half the width of the interval for the coupling bound.
func (r Row) UpperHalfWidth() float64 { return float64(r.UpperHigh-r.UpperLow) / 2 }

func bounded(epsilon float64) func(Row) bool {
	return func(r Row) bool {
		return float64(r.UpperHigh) <= epsilon
	}
}

// mixingTime brackets the crossing of epsilon. The distance never rises, so a
// row surely above epsilon rules out every step up to its own.
func mixingTime(curve []Row, epsilon float64) MixingTime {
	m := MixingTime{Epsilon: epsilon}
	if len(curve) == 0 {
		return m
	}
	if i := slices.IndexFunc(curve, bounded(epsilon)); i >= 0 {
		m.ByCoupling = new(curve[i].T)
	}
	if i := slices.IndexFunc(curve, func(r Row) bool { return float64(r.TVHigh) <= epsilon }); i >= 0 {
		m.High, curve = new(curve[i].T), curve[:i+1]
	}
	above := len(curve) - 1
	for above >= 0 && float64(curve[above].TVLow) <= epsilon {
		above--
	}
	if m.Low = new(int64(1)); above >= 0 {
		*m.Low = curve[above].T + 1
	}
	for i := above + 1; i < len(curve); i++ {
		row := curve[i]
		if float64(row.TV) > epsilon {
			continue
		}
		// A noisy row falls below epsilon at random, unless the crossing can lie in no other.
		isPrecise := row.TV.Known() && row.TVSE < Number(epsilon)/2
		isBracketed := row.TVSE.Known() && i == above+1 && float64(row.TVHigh) <= epsilon
		if isPrecise || isBracketed {
			m.Estimate = new(crossing(curve[max(i-1, 0)], row, epsilon))
		}
		break
	}
	return m
}

// crossing interpolates, on the log scale, the first step at or below epsilon.
func crossing(before, after Row, epsilon float64) int64 {
	share := math.Log(epsilon/float64(before.TV)) / math.Log(float64(after.TV/before.TV))
	if !(share > 0 && share < 1) {
		return after.T
	}
	return before.T + int64(math.Ceil(share*float64(after.T-before.T)))
}

// settled is the log10 of a bound by which a chain has usually left its
// transient.
const settled = -10

// decayRate measures the fall of the bound over the later part of the curve.
// The interval allows for the rows' errors, as if they were independent though
// they move together, and for a rate that is still drifting.
func decayRate(curve []Row) *Rate {
	curve = slices.DeleteFunc(slices.Clone(curve), func(r Row) bool { return !r.Log10UpperLow.Known() })
	if len(curve) < 2 {
		return nil
	}
	last := curve[len(curve)-1]
	from := slices.IndexFunc(curve, func(r Row) bool {
		return 2*r.T >= last.T || (10*r.T >= last.T && r.Log10Upper <= settled)
	})
	first := curve[min(from, len(curve)-2)]
	middle := curve[slices.IndexFunc(curve, func(r Row) bool { return 2*r.T >= first.T+last.T })]

	slope, spread := slopeBetween(first, last)
	if middle.T < last.T {
		early, _ := slopeBetween(first, middle)
		late, _ := slopeBetween(middle, last)
		spread += driftAllowance * math.Abs(late-early)
	}
	return &Rate{math.Pow(10, slope), math.Pow(10, slope-spread), min(1, math.Pow(10, slope+spread)), first.T, last.T}
}

// driftAllowance is how far the limiting rate may lie from the measured one, in
// units of the difference between the rates of the window's two halves.
const driftAllowance = 2

// slopeBetween returns the slope of log10 of the bound, with its half-width.
func slopeBetween(first, last Row) (slope, spread float64) {
	width := func(r Row) float64 { return float64(r.Log10UpperHigh-r.Log10UpperLow) / 2 }
	steps := float64(last.T - first.T)
	return float64(last.Log10Upper-first.Log10Upper) / steps, math.Hypot(width(first), width(last)) / steps
}
