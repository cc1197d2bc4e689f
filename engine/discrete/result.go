package discrete

import (
	"math"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/internal/meeting"
)

// Scope says which distance a result is about.
type Scope string

// The values of [Scope].
const (
	// WorstStart is Δ(t), the largest distance from the stationary law over all starts.
	WorstStart Scope = "worst_start"
	// WorstPair is D(t), the largest distance between two starts. It is at least Δ(t).
	WorstPair Scope = "worst_pair"
	// GivenStarts is the distance from one start to another, or to the stationary
	// law. It says nothing of other starts.
	GivenStarts Scope = "given_starts"
)

// ByStationaryTime is the basis of a row whose TVHigh comes from a strong
// stationary time.
const ByStationaryTime engine.Basis = "stationary_time"

// Result is a curve of coupling bounds. Upper is P(T > t). The distance itself
// is not estimated: it lies between TVLow and TVHigh.
type Result struct {
	engine.Result
	Distance Scope              `json:"distance"`
	Meeting  engine.MeetingTime `json:"meeting"`
	// SlowestStarts names the two starts that Meeting describes, where all pairs
	// of starts were run.
	SlowestStarts []string `json:"slowest_starts,omitempty"`
	// WitnessPairs is the number of further chains behind TVLow.
	WitnessPairs   int64           `json:"witness_pairs"`
	ClosedForm     *ClosedForm     `json:"closed_form,omitempty"`
	StationaryTime *StationaryTime `json:"stationary_time,omitempty"`
}

// ClosedForm is a proved bound on P(T > t) from any two starts, and so on Δ(t).
type ClosedForm struct {
	Formula string    `json:"formula"`
	Mean    float64   `json:"mean"`  // a bound on the mean meeting time
	Steps   int64     `json:"steps"` // the first step at which the bound is at most epsilon
	Curve   []float64 `json:"curve"` // at the steps of the result's curve
}

// StationaryTime describes a strong stationary time S. P(S > t) bounds both
// Δ(t) and D(t).
type StationaryTime struct {
	engine.MeetingTime
	Steps *int64 `json:"steps"` // the first step at which P(S > t) is surely at most epsilon
	Curve []Tail `json:"curve"` // at the steps of the result's curve
}

// Tail is P(S > T), with its interval.
type Tail struct {
	T     int64         `json:"t"`
	Value engine.Number `json:"value"`
	Low   engine.Number `json:"low"`
	High  engine.Number `json:"high"`
}

// meetingColumn is the first histogram of meeting times in a tally.
const meetingColumn = meeting.PairsColumn + 1

func (d *Design) law(tally engine.Tally, first, histograms int, complete bool) meeting.Law {
	return meeting.Read(tally, first, histograms, d.Steps, complete, engine.Confidence(d.Options.Confidence))
}

// newCurveResult fills in all that a curve determines.
func (d *Design) newCurveResult(curve []engine.Row, scope Scope, complete bool) *Result {
	r := &Result{Result: *engine.NewResult(curve, d.Options, engine.Row.UpperHalfWidth), Distance: scope}
	r.Complete, r.TailReliable = complete, true
	if d.Chain.computeInitialDistance(d) <= d.Options.Epsilon { // the curve starts at step 1
		r.MixingTime.Low, r.MixingTime.High = new(int64(0)), new(int64(0))
	}
	r.Notes = append(r.Notes, meeting.DescribeUnmetPrecision(&r.Result)...)
	return r
}

func (d *Design) newResult(curve []engine.Row, law meeting.Law, scope Scope, complete bool) *Result {
	r := d.newCurveResult(curve, scope, complete)
	r.Meeting = law.Summary
	r.Notes = append(r.Notes, law.Notes(d.Options.Epsilon, complete)...)
	r.Run.PairSteps = int64(min(math.Round(law.PairSteps), 1<<62))
	return r
}

// setRate stores a long-run rate that is known in closed form.
func (r *Result) setRate(rate float64) { r.Rate = &engine.Rate{Value: rate, Low: rate, High: rate} }

// setClosedForm tabulates a falling bound beside the curve.
func (r *Result) setClosedForm(formula string, mean float64, bound func(t float64) float64) {
	r.ClosedForm = &ClosedForm{Formula: formula, Mean: mean, Curve: []float64{}}
	for _, row := range r.Curve {
		r.ClosedForm.Curve = append(r.ClosedForm.Curve, min(max(bound(float64(row.T)), 0x1p-1022), 1))
	}
	above := int64(0)
	for stride := int64(1) << 60; stride > 0; stride /= 2 {
		if bound(float64(above+stride)) > r.MixingTime.Epsilon {
			above += stride
		}
	}
	r.ClosedForm.Steps = above + 1
}
