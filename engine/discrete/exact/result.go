// Package exact computes the total-variation distances of finite chains without
// simulation: the hypercube by Hamming weight, the shuffle by cycle type, and
// any small chain by powers of its matrix.
package exact

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete"
	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// Options say how far a curve goes.
type Options struct {
	Epsilon float64 // the distance at which the mixing time is read
	Steps   int64   // the horizon; 0 goes on until the distance reaches Epsilon
	At      []int64 // steps to report besides the usual
	Threads int     // the most that are used; 0 is every core
}

// Validate returns an input.Error for the first option that is not allowed.
func (o Options) Validate() error {
	return engine.Options{Epsilon: o.Epsilon, Steps: o.Steps, At: o.At, Confidence: 0.5, Pairs: 1, Threads: cmp.Or(o.Threads, 1)}.Validate()
}

// Result is an exact curve. Its distance is Δ(t) unless starts were given. Every
// value is rounded to the digits that its estimated error leaves known.
type Result struct {
	Distance   discrete.Scope `json:"distance"`
	Curve      []Row          `json:"curve"`
	MixingTime MixingTime     `json:"mixing_time"`
	Rate       *Rate          `json:"rate"`
	Error      float64        `json:"error"` // an estimate of the largest rounding error of TV

	// These are for a chain given by its matrix.
	States     []string  `json:"states,omitempty"`
	Stationary []float64 `json:"stationary,omitempty"`
	// Log10Stationary is set if a positive probability is too small for float64, and
	// is therefore 0 in Stationary. It is unknown for a transient state.
	Log10Stationary  []engine.Number `json:"log10_stationary,omitempty"`
	SecondEigenvalue *Eigenvalue     `json:"second_eigenvalue,omitempty"`

	Complete bool     `json:"complete"` // false if the run was stopped; the rows are still right
	Notes    []string `json:"notes"`
}

// Row is the distance at one step. A positive distance too small for float64
// has only Log10TV; a distance of 0 has only TV. One that is smaller than its
// rounding error has neither, and is below 10^Log10Error.
type Row struct {
	T       int64         `json:"t"`
	TV      engine.Number `json:"tv"`
	Log10TV engine.Number `json:"log10_tv"`
	// D is the largest distance between two starts, for a chain given by its matrix.
	D      *engine.Number `json:"d,omitempty"`
	Log10D *engine.Number `json:"log10_d,omitempty"`
	// The logarithms of the estimated absolute errors of TV and D, unless they are 0.
	Log10Error  *engine.Number `json:"log10_error,omitempty"`
	Log10DError *engine.Number `json:"log10_d_error,omitempty"`
}

// MixingTime holds the first steps at which the distance is at most Epsilon,
// and at most 1/(2e). Each is nil if it lies beyond the horizon, or if rounding
// leaves several steps possible. Only in that case are its bounds set; the upper
// one is nil if it lies beyond the horizon.
type MixingTime struct {
	Epsilon  float64 `json:"epsilon"`
	Estimate *int64  `json:"estimate"`
	TauMix   *int64  `json:"tau_mix"`

	Low        *int64 `json:"low,omitempty"`
	High       *int64 `json:"high,omitempty"`
	TauMixLow  *int64 `json:"tau_mix_low,omitempty"`
	TauMixHigh *int64 `json:"tau_mix_high,omitempty"`
}

// Rate is the factor by which the distance falls per step in the long run.
type Rate struct {
	Value float64 `json:"value"`
	Error float64 `json:"error,omitempty"` // estimated; 0 for a closed form
}

// Eigenvalue is the one of greatest modulus after 1. Of a complex pair it is
// that above the real axis.
type Eigenvalue struct {
	Real      float64 `json:"real"`
	Imaginary float64 `json:"imaginary"`
	Modulus   float64 `json:"modulus"`
	Error     float64 `json:"error,omitempty"` // estimated, of each of the three
}

// logMix is the logarithm of the distance that defines the mixing time.
const logMix = -1 - math.Ln2

// reached compares logarithms of distances, and lets rounding not decide a tie.
func reached(logTV, logTarget float64) bool { return logTV <= logTarget+1e-13 }

// appendRow adds the row of step t. diameter is nil unless the chain is a matrix.
func (r *Result) appendRow(t int64, tv distance, diameter *distance) {
	row := Row{T: t}
	row.TV, row.Log10TV, row.Log10Error = tv.roundToKnownDigits()
	if diameter != nil {
		row.D, row.Log10D = new(engine.Number), new(engine.Number)
		*row.D, *row.Log10D, row.Log10DError = diameter.roundToKnownDigits()
	}
	if row.Log10Error != nil {
		r.Error = max(r.Error, roundErrorUp(math.Pow(10, float64(*row.Log10Error))))
	}
	// Rounding to fewer digits must not make a distance rise, so earlier rows lose them too.
	for i := range slices.Backward(r.Curve) {
		earlier := &r.Curve[i]
		raised := []bool{
			raiseTo(&earlier.TV, &row.TV), raiseTo(&earlier.Log10TV, &row.Log10TV),
			raiseTo(earlier.D, row.D), raiseTo(earlier.Log10D, row.Log10D),
		}
		if !slices.Contains(raised, true) {
			break
		}
	}
	r.Curve = append(r.Curve, row)
}

// raiseTo sets value to floor if it is below it, and reports whether it was.
func raiseTo(value, floor *engine.Number) bool {
	isBelow := value != nil && *value < *floor
	if isBelow {
		*value = *floor
	}
	return isBelow
}

// curve gives the logarithm of a falling distance at any step from 0, or NaN if
// the run was stopped before that step.
type curve func(t int64) float64

// firstAt returns the first step at which the curve reaches a target, if that
// is within the horizon. It looks not much further than it must.
func (c curve) firstAt(logTarget float64, horizon int64) (step *int64, stopped bool) {
	above, below := int64(-1), int64(0)
	for logTV := c(0); !reached(logTV, logTarget); logTV = c(below) {
		if math.IsNaN(logTV) || below == horizon {
			return nil, math.IsNaN(logTV)
		}
		above, below = below, min(below+1+below/64, horizon)
	}
	for below-above > 1 {
		middle := (above + below) / 2
		switch logTV := c(middle); {
		case math.IsNaN(logTV):
			return nil, true
		case reached(logTV, logTarget):
			below = middle
		default:
			above = middle
		}
	}
	return &below, false
}

// tabulate makes the result of a chain whose starts are all alike.
func (c curve) tabulate(o Options, rate float64) *Result {
	horizon := cmp.Or(o.Steps, engine.MaxSteps)
	estimate, stoppedEarly := c.firstAt(math.Log(o.Epsilon), horizon)
	tauMix, stoppedLate := c.firstAt(logMix, horizon)
	r := &Result{
		Distance: discrete.WorstStart, Curve: []Row{}, MixingTime: MixingTime{Epsilon: o.Epsilon, Estimate: estimate, TauMix: tauMix},
		Rate: &Rate{Value: rate}, Complete: !stoppedEarly && !stoppedLate, Notes: []string{},
	}
	steps := append(r.MixingTime.steps(), o.At...)
	if r.Complete {
		horizon = slices.Max(append(steps, o.Steps, 1))
	}
	for _, t := range engine.ReportedSteps(horizon, steps) {
		logTV := c(t)
		if math.IsNaN(logTV) {
			r.Complete = false
			break
		}
		// Rounding errors of successive steps cancel in part, and late steps are in closed form.
		r.appendRow(t, distance{logTV, logTV + math.Log(float64(min(t, 1000)+16)*roundoff)}, nil)
	}
	return r
}

// steps lists the mixing times that can be rows.
func (m MixingTime) steps() (steps []int64) {
	for _, t := range []*int64{m.Estimate, m.TauMix} {
		if t != nil && *t > 0 {
			steps = append(steps, *t)
		}
	}
	return steps
}

func validate(size, most int, o Options) error {
	return cmp.Or(input.Between("size", size, 1, most), o.Validate())
}
