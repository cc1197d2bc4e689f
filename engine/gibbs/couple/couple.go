// Package couple simulates the construction by which Jovanovski and Madras,
// "Convergence rates for hierarchical Gibbs samplers", prove their theorems at
// depths 3 and 4.
//
// With m and M the least and greatest coordinate of two starts, the chains u
// from (m, m) and w from (M, M) share their noise and enclose both copies for
// ever. The process v = R·u lies above w, and its ratio R never rises. A shot
// couples the even levels of u and w maximally; Lemma 8 bounds its failure by R.
package couple

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/theory"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/random"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// Limits and defaults.
const (
	MaxPaths  = 1000
	MaxPoints = 250_000 // paths times steps
	// MaxScale bounds x, b, the starts and their inverses, so that the products
	// of several ratios stay within float64.
	MaxScale = 1e40

	DefaultShot  = 10
	DefaultPairs = 100_000
)

const (
	blockPairs = 512
	pilotPairs = 256
	// A long horizon gets fewer than DefaultPairs, to stay within defaultWork
	// pair-steps, but no fewer than leastPairs.
	defaultWork = 2e8
	leastPairs  = 4096
)

// The streams under a seed.
const (
	mainStream = iota
	pilotStream
	pathStream
)

// Options are those of the engine, with two differences: without Steps the run
// goes on until Lemma 8's bound reaches Epsilon, and without Pairs it takes
// DefaultPairs, or fewer for a long horizon. The precisions are not used.
type Options struct {
	engine.Options
	Shot  int64 // the step of the shot; 0 is DefaultShot, or the horizon if earlier
	Paths int   // whole paths to return
}

// Validate returns an [input.Error] for the first value that is not allowed, or
// for the condition of the theorems that the model fails.
func (o Options) Validate(p gibbs.Problem) error {
	o.Pairs = cmp.Or(o.Pairs, DefaultPairs)
	err := cmp.Or(p.Validate(), o.Options.Validate(),
		input.Between("shot", cmp.Or(o.Shot, 1), 1, cmp.Or(o.Steps, engine.MaxSteps)),
		input.Between("paths", o.Paths, 0, MaxPaths), o.checkPoints(o.Steps),
		checkScale("x", p.X), checkScale("b", p.B), checkScale("start", p.Start...), checkScale("versus", p.Versus...))
	if err == nil {
		_, err = theory.NewConstants(p.Model, theory.Corrected)
	}
	return err
}

func (o Options) checkPoints(horizon int64) error {
	if int64(o.Paths)*horizon <= MaxPoints {
		return nil
	}
	return input.Errorf("paths is %d and the run has %d steps; their product must be at most %d", o.Paths, horizon, MaxPoints)
}

func checkScale(name string, values ...float64) error {
	for _, value := range values {
		if value < 1/MaxScale || value > MaxScale {
			return input.Errorf("%s is %v; the paper's construction needs it between %v and %v", name, value, 1/MaxScale, MaxScale)
		}
	}
	return nil
}

// Run simulates the construction. If ctx ends first, the result holds what was
// reached.
func Run(ctx context.Context, p gibbs.Problem, o Options) (*Result, error) {
	kernel, err := kernels.Select(o.Kernel)
	if err != nil {
		return nil, err
	}
	meter := engine.NewMeter(o.Progress)
	design, err := NewDesign(ctx, p, o, kernel, meter)
	if err != nil {
		return nil, err
	}
	result, err := engine.Carry(ctx, design, kernel, o.Threads, meter)
	if err != nil {
		return nil, err
	}
	result.Run = meter.RunInfo(kernel.Name, o.Threads)
	return result, nil
}

// DesignVersion numbers the stored form of a [Design] and of its tallies and
// blocks. Raise it when work that was saved earlier can no longer be resumed.
const DesignVersion = 1

// Design is the [engine.Design] of a run.
type Design struct {
	Problem gibbs.Problem
	Bound   theory.Bound
	Plan    engine.Plan

	Seed                uint64
	Epsilon, Confidence float64
	Shot                int64
	Paths               int
	// Keep is the last step that was asked for. The curve ends there, or at the
	// first row after it where Lemma 8's bound reaches Epsilon.
	Keep int64
}

// NewDesign plans a run. A pilot finds the horizon if the options give none; a
// design whose pilot ctx has cut short ends too early.
func NewDesign(ctx context.Context, p gibbs.Problem, o Options, kernel *kernels.Set, meter *engine.Meter) (*Design, error) {
	if err := o.Validate(p); err != nil {
		return nil, err
	}
	if kernel == nil {
		return nil, input.Errorf("the kernel is missing; kernels.Best gives one")
	}
	bound, err := theory.NewBound(p, theory.Corrected)
	if err != nil {
		return nil, err
	}
	d := &Design{Problem: p, Bound: *bound, Seed: o.Seed, Epsilon: o.Epsilon, Confidence: o.Confidence, Paths: o.Paths}
	d.Shot = cmp.Or(o.Shot, min(DefaultShot, cmp.Or(o.Steps, DefaultShot)))
	asked := append([]int64{d.Shot}, o.At...)
	d.Keep = max(o.Steps, slices.Max(asked))
	horizon := d.Keep
	if o.Steps == 0 {
		crossing, err := d.pilot(ctx, kernel, meter)
		if err != nil {
			return nil, err
		}
		// Few pairs miss the rare ones that carry the mean, and so cross early.
		horizon = max(horizon, min(crossing+crossing/3+2, engine.StepCap))
	}
	pairs := cmp.Or(o.Pairs, min(DefaultPairs, max(leastPairs, defaultWork/horizon)))
	d.Plan = newPlan(pairs, engine.ReportedSteps(horizon, asked))
	return d, o.checkPoints(horizon)
}

func newPlan(pairs int64, steps []int64) engine.Plan {
	plan := engine.Plan{Pairs: pairs, Columns: tallyColumns, StepCost: 12}
	for _, t := range steps {
		plan.Rows = append(plan.Rows, engine.PlanRow{T: t, Blocks: (pairs + blockPairs - 1) / blockPairs})
	}
	return plan
}

// Simulation returns the main run.
func (d *Design) Simulation(kernel *kernels.Set) engine.Simulation {
	return d.simulation(kernel, d.Plan, mainStream)
}

func (d *Design) simulation(kernel *kernels.Set, plan engine.Plan, stream uint64) engine.Simulation {
	return engine.Simulation{
		Plan:     plan,
		Stream:   random.NewOn(kernel, d.Seed).Split(stream),
		NewBatch: func() engine.Batch { return &batch{sandwich: newSandwich(d, kernel), shot: d.Shot} },
		Identity: fmt.Sprint("couple ", d.Problem, d.Shot),
	}
}

// pilot returns the step at which the mean of Lemma 8's bound over a few pairs
// reaches epsilon.
func (d *Design) pilot(ctx context.Context, kernel *kernels.Set, meter *engine.Meter) (int64, error) {
	plan := newPlan(pilotPairs, engine.ReportedSteps(engine.StepCap, nil))
	meter.Stage(true, plan.PairSteps())
	block := d.simulation(kernel, plan, pilotStream).NewBlock()
	err := block.Start(0)
	t := int64(0)
	for err == nil && ctx.Err() == nil && !block.Done() {
		var pairSteps int64
		pairSteps, err = block.Advance()
		meter.Add(pairSteps)
		if row := block.Tally().Rows() - 1; row >= 0 {
			t = plan.Rows[row].T
			if block.Tally().Row(row)[ratioBound].Mean <= max(d.Epsilon, leastMean) {
				break
			}
		}
	}
	return t, err
}
