package gibbs

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
)

// Result reads the tally of the main run.
func (d *Design) Result(tally engine.Tally, complete bool) *engine.Result {
	var curve []engine.Row
	var heldFrom int64
	if d.identical() {
		curve = d.zeroCurve()
	} else {
		curve, heldFrom = d.read(tally)
	}
	for i := 0; !complete && i < len(d.Interim); i++ {
		if i == len(curve) {
			curve = append(curve, d.Interim[i])
		} else if curve[i].Pairs < d.Interim[i].Pairs {
			curve[i] = d.Interim[i]
		}
	}
	result := engine.NewResult(curve, d.Options, engine.Row.HalfWidth)
	result.Complete = complete
	result.TailReliable = heldFrom == 0 || heldFrom > result.Curve[len(result.Curve)-1].T
	result.Rate = d.selectRate(result)
	if m := &result.MixingTime; m.High != nil && *m.Low == *m.High {
		m.Estimate = new(*m.High)
	}
	if !result.TailReliable {
		result.Notes = append(result.Notes, fmt.Sprintf("from step %d %s, so upper_high keeps its last reliable value, "+
			"which still bounds the distance", heldFrom, d.describeUnreliableTail()))
	}
	if complete {
		result.Notes = append(result.Notes, d.shortcomings(result)...)
	}
	return result
}

// zeroCurve is that of two chains with one start.
func (d *Design) zeroCurve() (curve []engine.Row) {
	zero := math.Inf(-1)
	for _, t := range engine.ReportedSteps(slices.Max(append([]int64{1, d.Options.Steps}, d.Options.At...)), d.Options.At) {
		row := engine.NewRow(t, 0, engine.LogEstimate{Value: zero, Low: zero, High: zero})
		row.SetTV(0, 0, 0, 0)
		curve = append(curve, row)
	}
	return curve
}

// maxUnevenness is the variance of the populations' logarithms up to which plain means
// stand in for an unreliable tail. It applies to a chain that relaxes in one step, whose
// variance [scores.predictUpperHigh] knows well enough to keep the upper end true.
const maxUnevenness = 1

func (d *Design) relaxesInOneStep() bool { return d.Rate != nil && d.Rate.getLogRate() <= -1 }

// read turns a tally into rows. The first are plain means. The rest are the far
// tail; if that is unreliable, heldFrom is the step of its first row.
func (d *Design) read(tally engine.Tally) (curve []engine.Row, heldFrom int64) {
	c := engine.Confidence(d.Options.Confidence)
	rows := make([]scores, tally.Rows())
	for i := range rows {
		rows[i] = scores{d.Plan.Rows[i].T, tally.Row(i), d.Plan.Rows[i].T <= d.Schedule.Switch}
	}
	plain, reliable, fall := true, d.tailIsReliable(), newDescent(rows)
	lowest := 0.0 // of the upper ends so far, each of which bounds every later distance
	for i, s := range rows {
		gone, missing := s.columns[vanished].Count > 0, fall.missing(i, s.pairs())
		if s.lacksSlowSegment(d.Rate) {
			plain, reliable = false, false
		}
		isEven := s.even() || !reliable && d.relaxesInOneStep() && s.unevenness() <= maxUnevenness
		plain = plain && isEven && missing <= mostMissing
		upper := engine.AtMost(0)
		switch {
		case plain:
			upper = s.upper(c)
			upper.High = max(upper.High, s.predictUpperHigh(d.Rate, c))
		case reliable && heldFrom == 0 && !gone && missing <= mostMissing:
			upper = s.tail(d.Schedule.Span).estimate(c, populationSize(d.Options))
		case heldFrom == 0:
			heldFrom = s.t
		}
		upper.High += math.Log1p(missing)
		if lowest = min(lowest, upper.High); math.IsNaN(upper.Value) || upper.Value < lowest && !plain {
			upper.High = lowest
		}
		row := engine.NewRow(s.t, s.pairs(), upper)
		if plain && !gone && i < len(d.Scorings) {
			s.setTV(&row, d.Scorings[i], missing, c)
		}
		curve = append(curve, row)
	}
	return curve, heldFrom
}
