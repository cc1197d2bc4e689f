package gibbs

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/internal/witness"
	"github.com/lockstep-mcmc/lockstep/engine/random"
)

// enlarge fits the first rows again on ever larger pilots, for as long as one of
// them is too noisy for its target and that is cheap beside the main run.
func (d *Design) enlarge(ctx context.Context, b bench, s *survey) error {
	const growth, alwaysCheap = 8, 1e8 // the latter in pair-steps
	for {
		plan, _, err := d.size(s)
		if err != nil || d.Options.Pairs > 0 {
			return err
		}
		last := len(s.fitted) - 1
		for last >= 0 && !d.starved(s, last) {
			last--
		}
		pairs := b.pilotPairs(growth * s.fitted[0].pairs)
		if last < 0 || float64(pairs) < 2*s.fitted[0].pairs || float64(pairs)*float64(s.steps[last]) > max(alwaysCheap, plan.PairSteps()) {
			return nil
		}
		larger := newPilot(b, d.Options, pairs)
		if err := larger.follow(ctx, s.steps[:last+1]); err != nil {
			return err
		}
		copy(s.fitted, larger.survey.fitted)
	}
}

// starved reports whether a row's witness takes up half its interval or more.
func (d *Design) starved(s *survey, i int) bool {
	width := d.target(s, i)
	return d.choose(s, i, 0).shortfall > width && s.fitted[i].truncation < width/2
}

const (
	// refineCost weighs a pair of refinement against a scored pair-step.
	refineCost       = 10
	mostRefinements  = 6       // passes over the pairs
	mostRefinedCells = 1 << 16 // in the tally of a block, which bounds the memory
)

// refinePairs is the size of sample on which a row's witness is best fitted.
// A shortfall S makes the main run dearer by a share of about S over the target.
func (d *Design) refinePairs(s *survey, i int) float64 {
	row := &s.fitted[i]
	if row.unit != 0 || !row.converged() {
		return 0
	}
	if d.Options.Pairs > 0 {
		return wantedPilot(d.Options) * row.pairs / s.fitted[0].pairs
	}
	width, chosen := d.target(s, i), d.choose(s, i, 0)
	if row.truncation > width || chosen.byCoupling && chosen.shortfall < width {
		return 0
	}
	suffices := min(row.fit.Shortfall(), 2*row.fit.Noise()) * row.pairs / width
	return max(2*suffices, math.Sqrt(chosen.ideal*suffices/refineCost))
}

// refine fits again, on more pairs than memory holds, the witnesses whose
// shortfall would cost more than that. Each pass draws the same pairs anew.
func (d *Design) refine(ctx context.Context, b bench, s *survey) error {
	refinements, blocks := make([]*witness.Refinement, len(s.fitted)), make([]int64, len(s.fitted))
	columns := 0
	for i, row := range s.fitted {
		if pairs := d.refinePairs(s, i); pairs >= 2*row.pairs && i*max(columns, row.fit.Sums()) <= mostRefinedCells {
			refinements[i], blocks[i] = row.fit.Refine(), blocksFor(pairs)
			columns = max(columns, row.fit.Sums())
		}
	}
	for range mostRefinements {
		var rows []engine.PlanRow
		var most int64
		for i, refinement := range slices.Backward(refinements) {
			if most = max(most, blocks[i]); refinement != nil || rows != nil {
				rows = append(rows, engine.PlanRow{T: s.steps[i], Blocks: most})
			}
		}
		if rows == nil {
			break
		}
		slices.Reverse(rows)
		tally, err := b.run(ctx, engine.Simulation{
			Plan: d.newPlan(rows, columns), Stream: b.root.Split(refineStream),
			NewBatch: func() engine.Batch {
				return &refiner{stepper: b.newStepper(b.kernel, blockPairs, d.Schedule), refinements: refinements, sums: make([]float64, columns)}
			},
		})
		if err != nil {
			return err
		}
		for i, refinement := range refinements {
			if refinement == nil {
				continue
			}
			better, again := refinement.Update(totals(tally.Row(i)))
			if s.fitted[i].fit = cmp.Or(better, s.fitted[i].fit); !again {
				refinements[i] = nil
			}
		}
	}
	return nil
}

func totals(columns []engine.Moments) []float64 {
	sums := make([]float64, len(columns))
	for i, column := range columns {
		sums[i] = column.Mean * float64(column.Count)
	}
	return sums
}

// refiner is the batch whose columns are the sums of a pass of refinement.
type refiner struct {
	mover
	refinements []*witness.Refinement // by row; nil for none
	scratch     witness.Scratch
	sums        []float64
}

func (r *refiner) Score(stream *random.Stream, row int, columns []engine.Moments) error {
	refinement := r.refinements[row]
	if refinement == nil {
		return r.Advance(stream, 1)
	}
	if err := r.step(&r.population, stream, &refinement.Projection, &r.seen); err != nil {
		return err
	}
	clear(r.sums)
	refinement.Accumulate(r.kernel, &r.scratch, r.population.sample(&r.seen, 0), r.sums)
	for i, sum := range r.sums {
		columns[i] = engine.Observe(sum)
	}
	return nil
}
