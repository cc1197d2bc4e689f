// Package discrete bounds the mixing of finite Markov chains by coupling: the
// distance after t steps is at most P(T > t), where T is the step at which two
// coupled copies meet. It has the lazy walk on the [Hypercube], the [Shuffle] by
// random transpositions, and any [Finite] chain given by its matrix. Package
// exact computes the distances themselves.
package discrete

import (
	"context"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/internal/pairchain"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/internal/meeting"
	"github.com/lockstep-mcmc/lockstep/engine/random"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// Chain is a [Hypercube], a [Shuffle] or a [Finite] chain, with the two laws
// that are to be compared.
type Chain interface {
	// Validate returns an input.Error if the chain or its starts are not allowed.
	Validate() error

	// prepare fills in the parts of the design that depend on the chain.
	prepare(d *Design) error
	// formatIdentity encodes the chain and its starts for [engine.Simulation].
	formatIdentity() string
	// computeInitialDistance returns the distance between the two laws at step 0.
	computeInitialDistance(d *Design) float64
	// simulation returns all of the run but its stream and identity.
	simulation(d *Design, kernel *kernels.Set) engine.Simulation
	// result reads the tally of that run.
	result(d *Design, tally engine.Tally, complete bool) *Result
}

func init() {
	gob.Register(Hypercube{})
	gob.Register(Shuffle{})
	gob.Register(Finite{})
}

// DesignVersion numbers the stored form of a [Design] and of its tallies and
// blocks. Raise it when work that was saved earlier can no longer be resumed.
const DesignVersion = 1

// Design is a planned run. It implements [engine.Design].
type Design struct {
	Chain   Chain
	Options engine.Options
	Pairs   int64   // from each pair of starts
	Steps   []int64 // at which the meeting times are tallied

	Witness    []Threshold // of a hypercube or a shuffle
	Stationary []float64   // of a finite chain that is compared with it

	Law *pairchain.Law // set by [Design.ComputeLaw] where it replaces the simulation
}

// NewDesign checks a chain and the options, and plans the run. The precisions
// are those of the coupling bound. A RelativePrecision of 0 asks for nothing, and
// TailPairs is not used.
func NewDesign(chain Chain, o engine.Options) (*Design, error) {
	if chain == nil {
		return nil, input.Errorf("the chain is missing")
	}
	if err := chain.Validate(); err != nil {
		return nil, err
	}
	pairs, err := meeting.Pairs(o)
	if err != nil {
		return nil, err
	}
	o.Threads, o.Kernel, o.Progress = 0, "", nil
	d := &Design{Chain: chain, Options: o, Pairs: pairs}
	if err := chain.prepare(d); err != nil {
		return nil, err
	}
	return d, nil
}

// horizon is the last step of the plan, given the chain's own choice.
func (d *Design) horizon(usual int64) int64 {
	if d.Options.Steps != 0 {
		return d.Options.Steps
	}
	return slices.Max(append([]int64{usual}, d.Options.At...))
}

// plan deals the pairs into blocks of at most the given size, and into enough
// blocks to occupy several threads.
func (d *Design) plan(blockPairs int64, columns, stepCost int) engine.Plan {
	const leastPairs, enoughBlocks = 64, 16
	plan := meeting.Plan(d.Steps, d.Pairs, max(leastPairs, min(blockPairs, (d.Pairs+enoughBlocks-1)/enoughBlocks)))
	plan.Columns, plan.StepCost = columns, stepCost
	return plan
}

// Simulation returns the run.
func (d *Design) Simulation(kernel *kernels.Set) engine.Simulation {
	simulation := newEmptySimulation()
	if d.Law == nil {
		simulation = d.Chain.simulation(d, kernel)
	}
	simulation.Identity = d.Chain.formatIdentity()
	for _, threshold := range d.Witness {
		simulation.Identity += fmt.Sprintf(" %d:%d", threshold.T, threshold.Least)
	}
	simulation.Stream = random.NewOn(kernel, d.Options.Seed)
	return simulation
}

// Result reads the run's tally.
func (d *Design) Result(tally engine.Tally, complete bool) *Result {
	return d.Chain.result(d, tally, complete)
}

// TV estimates the coupling bound of a chain at each step. If ctx ends first,
// the result holds what was reached and is not complete.
func TV(ctx context.Context, chain Chain, o engine.Options) (*Result, error) {
	meter := engine.NewMeter(o.Progress)
	if o.Steps == 0 {
		meter = engine.NewOpenEndedMeter(o.Progress)
	}
	design, err := NewDesign(chain, o)
	if err != nil {
		return nil, err
	}
	kernel, err := kernels.Select(o.Kernel)
	if err != nil {
		return nil, err
	}
	design.ComputeLaw(ctx, kernel, o.Threads)
	result, err := engine.Carry(ctx, design, kernel, o.Threads, meter)
	if err != nil {
		return nil, err
	}
	pairSteps := result.Run.PairSteps
	result.Run = meter.RunInfo(kernel.Name, o.Threads)
	result.Run.PairSteps = pairSteps
	return result, nil
}
