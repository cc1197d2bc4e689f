package discrete

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/internal/pairchain"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/internal/parallel"
	"github.com/lockstep-mcmc/lockstep/engine/random"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// ComputeLaw takes the place of a pilot. For a [Finite] chain with all pairs of
// starts and no fixed number of pairs, it computes P(T > t) from the matrix, which
// leaves nothing to simulate. If ctx ends first, the design must not be stored.
func (d *Design) ComputeLaw(ctx context.Context, kernel *kernels.Set, threads int) {
	f, isFinite := d.Chain.(Finite)
	if !isFinite || len(f.Starts) > 0 || d.Options.Pairs != 0 {
		return
	}
	const toleranceFactor = 1e-4 // of the smallest half-width that was asked for
	tolerance := toleranceFactor * min(d.Options.Precision, d.Options.Epsilon*cmp.Or(d.Options.RelativePrecision, 1))
	d.Pairs, d.Law = 0, new(pairchain.New(f.Matrix, f.Coupling == Independent).Solve(ctx, pairchain.Options{
		Steps: d.Steps, Tolerance: tolerance, Kernel: kernel, Threads: parallel.ThreadLimit(threads),
	}))
}

// newEmptySimulation returns one block that draws nothing.
func newEmptySimulation() engine.Simulation {
	return engine.Simulation{
		Plan:     engine.Plan{Pairs: 1, Rows: []engine.PlanRow{{T: 1, Blocks: 1}}, Columns: meetingColumn, StepCost: 1},
		NewBatch: func() engine.Batch { return &leap{draw: func(*random.Stream, int, *engine.Tally) {}} },
	}
}

// readComputedLaw returns the result of a design that has a Law.
func (d *Design) readComputedLaw() *Result {
	law, o := d.Law, d.Options
	extraSteps := slices.Clone(o.At)
	crossing := slices.IndexFunc(law.Survival, func(b pairchain.Bracket) bool { return b.High <= o.Epsilon })
	if crossing >= 0 {
		extraSteps = append(extraSteps, d.Steps[crossing])
	}
	var curve []engine.Row
	for _, t := range engine.ReportedSteps(d.Steps[len(d.Steps)-1], extraSteps) {
		if i, _ := slices.BinarySearch(d.Steps, t); i < len(law.Survival) {
			b := law.Survival[i]
			row := engine.NewRow(t, 0, engine.LogEstimate{Value: math.Log(b.Value), Low: math.Log(b.Low), High: math.Log(b.High)})
			row.Upper, row.UpperLow, row.UpperHigh, row.TVHigh = engine.Number(b.Value), engine.Number(b.Low), engine.Number(b.High), engine.Number(b.High)
			curve = append(curve, row)
		}
	}
	r := d.newCurveResult(curve, WorstPair, len(law.Survival) == len(d.Steps))
	r.Meeting = engine.MeetingTime{Mean: engine.Unknown(), Low: engine.Number(law.Mean.Low), High: engine.Unknown()}
	if r.Complete && law.Mean.High <= 2*law.Mean.Low {
		r.Meeting.Mean, r.Meeting.High = engine.Number(law.Mean.Value), engine.Number(law.Mean.High)
	}
	if r.Complete && crossing < 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("the bound has not reached epsilon = %g by step %d", o.Epsilon, d.Steps[len(d.Steps)-1]))
	}
	return r
}
