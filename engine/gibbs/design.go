package gibbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/random"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// TV estimates the total-variation distance between the problem's two laws at
// each step. If ctx ends first, it returns what was reached, marked as not
// complete. Bad input, which includes a chain that leaves the range of float64,
// gives an input.Error.
func TV(ctx context.Context, p Problem, o engine.Options) (*engine.Result, error) {
	kernel, err := kernels.Select(o.Kernel)
	if err != nil {
		return nil, err
	}
	meter := engine.NewMeter(o.Progress)
	design, err := NewDesign(ctx, p, o, meter)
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

// The streams under a seed, one for each stage of a run.
const (
	mainStream = iota
	pilotStream
	refineStream
	rateStream
)

// DesignVersion numbers the stored form of a [Design] and of its tallies and
// blocks. Raise it when work that was saved earlier can no longer be resumed.
const DesignVersion = 1

// Design is the [engine.Design] of [TV]. Its fields are exported only so that it
// can be stored.
type Design struct {
	Problem  Problem
	Options  engine.Options
	Plan     engine.Plan
	Schedule schedule
	Scorings []scoring     // of the first rows
	Rate     *rateEstimate // nil if the chain is too slow for the run
	// Interim is the pilot's own curve. A run that stops early reports those of
	// its rows that have more pairs than the main run reached.
	Interim []engine.Row
}

// NewDesign plans a run, by a pilot whose work is counted on meter. If ctx ends
// first, the design must not be stored or run further: it can only report the
// pilot's rows.
func NewDesign(ctx context.Context, p Problem, o engine.Options, meter *engine.Meter) (*Design, error) {
	kernel, err := kernels.Select(o.Kernel)
	if err = cmp.Or(p.Validate(), o.Validate(), err); err != nil {
		return nil, err
	}
	d := &Design{Problem: p, Options: o}
	d.Options.Progress = nil
	d.Plan = d.newPlan([]engine.PlanRow{{T: 1, Blocks: 1}}, tallyColumns)
	if d.identical() {
		return d, nil
	}
	err = d.plan(ctx, bench{newSampler(p), kernel, random.NewOn(kernel, o.Seed), o.Threads, meter})
	if err != nil && !errors.Is(err, ctx.Err()) {
		return nil, err
	}
	return d, nil
}

// bench is what the stages of planning work with.
type bench struct {
	*sampler
	kernel  *kernels.Set
	root    *random.Stream
	threads int
	meter   *engine.Meter
}

// run carries out a simulation that must be complete to be of use.
func (b bench) run(ctx context.Context, s engine.Simulation) (engine.Tally, error) {
	b.meter.Stage(true, s.Plan.PairSteps())
	tally, _, err := s.Run(ctx, b.threads, b.meter)
	return tally, cmp.Or(err, ctx.Err())
}

func (d *Design) plan(ctx context.Context, b bench) error {
	pilot := newPilot(b, d.Options, b.pilotPairs(wantedPilot(d.Options)))
	err := pilot.run(ctx)
	d.Interim = pilot.curve()
	if err != nil {
		return err
	}
	survey := pilot.survey
	d.Schedule = survey.schedule
	if err := d.enlarge(ctx, b, survey); err != nil {
		return err
	}
	if err := d.refine(ctx, b, survey); err != nil {
		return err
	}
	if d.Plan, d.Scorings, err = d.size(survey); err != nil {
		return err
	}
	d.Rate, err = d.estimateRate(ctx, b)
	return err
}

func (d *Design) identical() bool { return slices.Equal(d.Problem.Start, d.Problem.Versus) }

// newPlan returns a plan of full blocks.
func (d *Design) newPlan(rows []engine.PlanRow, columns int) engine.Plan {
	return engine.Plan{Pairs: rows[0].Blocks * blockPairs, Rows: rows, Columns: columns, StepCost: d.Problem.Depth()}
}

// Simulation returns the main run.
func (d *Design) Simulation(kernel *kernels.Set) engine.Simulation {
	identity := fmt.Append(nil, "gibbs ", d.Problem, d.Schedule.Switch, d.Schedule.Span)
	for _, s := range d.Scorings {
		identity = fmt.Append(identity, s.Ramp, s.Shortfall, s.Deviation) // these depend on every bit of the witness
	}
	s, stream := newSampler(d.Problem), random.NewOn(kernel, d.Options.Seed).Split(mainStream)
	return engine.Simulation{
		Plan:     d.Plan,
		Stream:   stream,
		Identity: string(identity),
		NewBatch: func() engine.Batch {
			return &batch{stepper: s.newStepper(stream.Kernel(), d.Plan.BlockPairs(0), d.Schedule), scorings: d.Scorings}
		},
	}
}

// Migrate completes a design that was stored without the rate's simulation. That
// changes no tally, and gives the design that [NewDesign] would.
func (d *Design) Migrate(ctx context.Context, kernel *kernels.Set, threads int) (err error) {
	if d.Rate == nil && !d.identical() {
		d.Rate, err = d.estimateRate(ctx, bench{kernel: kernel, root: random.NewOn(kernel, d.Options.Seed), threads: threads})
	}
	return err
}
