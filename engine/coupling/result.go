package coupling

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/internal/meeting"
)

// Result is what [Run] finds. The curve's Upper is the bound, cut at 1; the
// distance itself is unknown, and lies between 0 and UpperHigh.
//
// One pair that has not met could change the bound and the means by any amount.
// While there is one, Upper and the means are unknown and UpperHigh is 1.
type Result struct {
	Bounds string `json:"bounds"` // says which distance the curve bounds
	engine.Result
	Schedule
	Pairs   int64              `json:"pairs"`   // started, whether or not they met
	Meeting engine.MeetingTime `json:"meeting"` // of the coupled steps, after the lag
	Means   []Mean             `json:"means"`
	// LagBound is the bound without the cut, at step 0 and then at each row of Curve.
	LagBound []Bound `json:"lag_bound"`
}

// Mean is an unbiased estimate of a function's mean under the stationary law.
type Mean struct {
	Name  string        `json:"name"`
	Value engine.Number `json:"value"`
	SE    engine.Number `json:"se"`
	Low   engine.Number `json:"low"`
	High  engine.Number `json:"high"`
}

const bounds = "the total-variation distance between the chain at step t, from the law of Start, and its stationary law"

// Result reads the tally of the design's simulation.
func (d *Design[S]) Result(tally engine.Tally, complete bool) *Result {
	first := make([]engine.Moments, meanColumn+2*len(d.Chain.Names))
	copy(first, tally.Cells)
	confidence, pairs := engine.Confidence(d.Options.Confidence), first[pairsColumn].Count
	unmet, overdue := pairs-first[timeColumn].Count, first[overdueColumn].Count

	result := &Result{Bounds: bounds, Schedule: d.Schedule, Pairs: pairs, Means: []Mean{}}
	lagBound := d.estimateBounds(tally, pairs, unmet)
	result.Result = *engine.NewResult(buildCurve(lagBound, pairs), d.Options, engine.Row.UpperHalfWidth)
	if result.MixingTime.Low != nil {
		result.MixingTime.Low = new(int64(0)) // Start may draw from the stationary law
	}
	result.LagBound = lagBound[:min(len(result.Curve)+1, len(lagBound))]
	result.Complete = complete && pairs > 0 && pairs == d.Pairs && unmet == overdue
	result.TailReliable = unmet == 0
	if unmet > 0 {
		result.UpperDecay = nil
	}
	// The pairs of a block that was cut short are not known to have taken a step.
	result.Meeting = meeting.Summarise(first[timeColumn], unmet, int64(float64(d.Patience)*(float64(overdue)/float64(max(unmet, 1)))), confidence)
	// Few corrections say little of their size, which grows as the lag shrinks.
	const several = 30
	unseen := d.lateScore() - 1
	if row, _ := slices.BinarySearch(d.steps(), d.BurnIn); lagsAt(tally, row).Count >= several {
		unseen = 0
	}
	for i, name := range d.Chain.Names {
		result.Means = append(result.Means, newMean(name, first[meanColumn+2*i:], pairs, unseen, confidence))
	}
	result.Notes = append(d.notes(result, overdue), meeting.DescribeUnmetPrecision(&result.Result)...)
	return result
}

// notes say why a result lacks something.
func (d *Design[S]) notes(r *Result, overdue int64) []string {
	notes := []string{}
	add := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	const invalid = "so there is no bound below 1 and no unbiased mean"
	add(r.Pairs == 0, "the run stopped before its first pairs")
	add(overdue > 0, "%d of %d pairs had not met after %d coupled steps, "+invalid+
		"; the chain is periodic or reducible, or needs more patience or a better coupling", overdue, r.Pairs, d.Patience)
	add(d.Stage > 0, "these are the pairs of the pilot; no more were run")
	add(r.Meeting.Unmet > overdue, "%d pairs were under way when the run stopped and count as unmet, "+invalid, r.Meeting.Unmet-overdue)
	if r.Pairs == 0 || r.Meeting.Unmet > 0 {
		return notes
	}
	if last := r.Curve[len(r.Curve)-1]; r.MixingTime.ByCoupling == nil {
		add(last.Upper == 0, "%d pairs are too few to show epsilon = %g by coupling; that takes at least %.6g",
			r.Pairs, d.Options.Epsilon, math.Ceil(-math.Log((1-d.Options.Confidence)/2)*d.lateScore()/d.Options.Epsilon))
		add(last.Upper > 0, "the bound has not surely reached epsilon = %g by step %d", d.Options.Epsilon, last.T)
	}
	add(d.Longest > 4*d.Lag, "a lag of %d is short for this chain; one of %d would give a tighter bound and narrower intervals", d.Lag, d.Longest)
	return notes
}

// newMean allows for pairs that the sample lacks, at least unseen standard
// deviations out.
func newMean(name string, cells []engine.Moments, pairs int64, unseen float64, confidence engine.Confidence) Mean {
	estimates, squares := cells[0], cells[1]
	if pairs == 0 || estimates.Count < pairs {
		return Mean{name, engine.Unknown(), engine.Unknown(), engine.Unknown(), engine.Unknown()}
	}
	unscaled := func(x float64) float64 { return math.Ldexp(x, int(estimates.Scale)) }
	value := unscaled(estimates.Mean)
	// A few pairs can carry the variance, at a short lag or for a rare event. The
	// interval allows for z² more of them, whose size shows in the excess kurtosis.
	outlier, z := math.Sqrt(max(unseen*unseen*squares.Mean, sizeBiased(squares)-3*squares.Mean)), confidence.Normal()
	halfWidth := unscaled(confidence.HalfWidth(estimates, 0) + z*z*outlier/float64(pairs))
	if estimates.Squares == 0 {
		halfWidth = confidence.HalfWidth(estimates, max(math.Abs(value), 1)/float64(pairs))
	}
	return Mean{
		name, engine.Number(value), engine.Number(unscaled(estimates.StdErr())),
		engine.Number(value - halfWidth), engine.Number(value + halfWidth),
	}
}

// sizeBiased is Σx²/Σx, the size of the observations that carry a sum.
func sizeBiased(m engine.Moments) float64 {
	if m.Mean == 0 {
		return 0
	}
	return m.Mean + m.Squares/(float64(m.Count)*m.Mean)
}
