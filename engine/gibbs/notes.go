package gibbs

import (
	"fmt"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
)

func (d *Design) describeUnreliableTail() string {
	switch {
	case populationSize(d.Options) < leastTailPopulation:
		return fmt.Sprintf("the far tail needs at least %d pairs", leastBlocks*leastTailPopulation)
	case d.Rate == nil:
		return "the far tail needs the chain's rate, which this run could not measure"
	default:
		return "the bound rests on pairs too rare to be sampled reliably"
	}
}

// shortcomings says what a complete run has not reached, and why.
func (d *Design) shortcomings(r *engine.Result) (notes []string) {
	o := d.Options
	if r.PrecisionMet != nil && !*r.PrecisionMet {
		widest, count := 0, 0
		for i, row := range r.Curve {
			if row.HalfWidth() > o.Precision {
				count++
			}
			if row.HalfWidth() > r.Curve[widest].HalfWidth() {
				widest = i
			}
		}
		row, cause := r.Curve[widest], "the scores varied more than the pilot run foresaw; another seed may meet it"
		switch {
		case !row.TV.Known():
			cause = "only the coupling bound is known there"
		case row.TVHighBasis == engine.Coupling:
			cause = "the witness has not converged there, so tv_high is the coupling bound, and more pairs would not narrow it"
		case d.Scorings[widest].Shortfall/2 > affordableShortfall*o.Precision:
			cause = "the witness may fall short of the distance by that much, and more pairs would not narrow it"
		}
		notes = append(notes, fmt.Sprintf("the precision is not met in %d of %d rows; the widest half-width is %.3g, at step %d: %s",
			count, len(r.Curve), row.HalfWidth(), row.T, cause))
	}
	if i := slices.IndexFunc(r.Curve, func(row engine.Row) bool { return float64(row.TV) <= o.Epsilon }); i >= 0 && o.Pairs == 0 {
		if share := r.Curve[i].HalfWidth() / o.Epsilon; share > 2*o.RelativePrecision && float64(r.Curve[i].TVHigh) > o.Epsilon {
			notes = append(notes, fmt.Sprintf("the relative precision is not met: at step %d the half-width is %.2g of epsilon, "+
				"because the distance there is a small difference of large scores, or rests on rare pairs", r.Curve[i].T, share))
		}
	}
	if last := r.Curve[len(r.Curve)-1].T; o.Steps == 0 && r.MixingTime.ByCoupling == nil && r.TailReliable {
		remedy := "give more pairs"
		if last >= engine.StepCap {
			remedy = "give steps to go further"
		}
		notes = append(notes, fmt.Sprintf("the run ended at step %d, before the bound was surely below epsilon; %s", last, remedy))
	}
	return notes
}
