package coupling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/internal/meeting"
	"github.com/lockstep-mcmc/lockstep/engine/random"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// grace is how long the pairs under way may go on after a run is stopped.
const grace = 250 * time.Millisecond

// Run bounds the distance of the chain from stationarity at each step, and
// estimates its stationary means.
//
// Once ctx ends no pair is started, and those under way have a quarter of a
// second to meet; the result is then marked as not complete. Bad options give an
// input.Error, and a fault in the chain's functions a [PanicError].
func Run[S any](ctx context.Context, chain Chain[S], o Options) (*Result, error) {
	kernel, err := kernels.Select(o.Kernel)
	if err != nil {
		return nil, err
	}
	meter := engine.NewMeter(o.Progress)
	design, err := NewDesign(ctx, chain, o, meter)
	tally := engine.Tally{Columns: meanColumn}
	switch {
	case err == nil:
		if tally, err = design.carry(ctx, kernel, meter); err != nil {
			return nil, err
		}
	case errors.Is(err, errStopped):
		design = &Design[S]{Chain: chain, Options: o.Options, Lag: 1, Patience: o.Patience}
	default:
		return nil, err
	}
	result := design.Result(tally, true)
	result.Run = meter.RunInfo(kernel.Name, o.Threads)
	return result, nil
}

// carry runs the main stage. Neither estimate survives the loss of a pair, so
// stopping lets the blocks under way finish if they can.
func (d *Design[S]) carry(ctx context.Context, kernel *kernels.Set, meter *engine.Meter) (engine.Tally, error) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()

	simulation := d.buildSimulation(kernel, func() bool { return ctx.Err() != nil })
	meter.Stage(false, simulation.Plan.PairSteps())
	tally, _, err := simulation.Run(extended, d.Options.Threads, meter)
	return tally, err
}

// Design is the [engine.Design] of [Run], for running its blocks on several
// machines. encoding/gob stores all of it but the chain's functions: decode into
// a Design that has them.
type Design[S any] struct {
	Chain   Chain[S]
	Options engine.Options
	Schedule
	Pairs   int64
	Longest int64 // the pilot's longest meeting time
	// Stage is 0, or the stage of the pilot in which a pair did not meet. The run
	// is then that stage again, since more pairs would give no bound either.
	Stage uint64
}

// Schedule is the course of every pair.
type Schedule struct {
	Lag      int64 `json:"lag"`
	BurnIn   int64 `json:"burn_in"`
	Length   int64 `json:"length"` // 0 if no means are estimated
	Patience int64 `json:"patience"`
}

// The pilot's sizes.
const (
	scoutPairs = 8 // find out cheaply that pairs do not meet
	pilotPairs = 1024
	// A chain that seldom moves meets at once at short lags, however slowly it mixes.
	leastPilotLag = 64
)

var errStopped = errors.New("the pilot run was stopped")

// NewDesign plans a run by a pilot, whose work is counted on meter and whose
// pairs take no part in the estimates. It fails if ctx ends first, or if no copy
// leaves the start.
//
// The pilot begins at lag 1, since at a multiple of its period a periodic chain
// would meet and seem to converge. It raises the lag until that is at least four
// times its longest meeting time. That time becomes the lag and the burn-in, and
// four times it the length, unless the options set them.
func NewDesign[S any](ctx context.Context, chain Chain[S], o Options, meter *engine.Meter) (*Design[S], error) {
	pairs, optionsErr := o.pairs()
	_, chainErr := chain.Batched()
	kernel, kernelErr := kernels.Select(o.Kernel)
	if err := cmp.Or(optionsErr, chainErr, kernelErr); err != nil {
		return nil, err
	}
	d := &Design[S]{Chain: chain, Options: o.Options, Pairs: min(pairs, scoutPairs), Lag: 1, Patience: o.Patience}
	d.Options.Progress = nil
	for d.Stage = 1; ; d.Stage++ {
		tally, err := d.pilot(ctx, kernel, meter)
		if err != nil {
			return nil, err
		}
		if tally.Row(0)[timeColumn].Count < d.Pairs {
			return d, nil
		}
		longest := d.longestTime(tally)
		// However few pairs are asked for, the lag rests on some dozens.
		switch enough := min(max(pairs, 8*scoutPairs), pilotPairs); {
		case d.Lag < 4*longest:
			d.Lag = max(8*longest, leastPilotLag)
		case d.Pairs < enough:
			d.Pairs = enough
		case tally.Row(0)[stirredColumn].Count == 0:
			return nil, input.Errorf("none of %d copies left the start in %d steps, so their meetings say nothing of mixing; "+
				"check that Step moves, or draw the start from a widely spread law", d.Pairs, d.Lag)
		default:
			d.Stage, d.Pairs, d.Longest, d.Lag = 0, pairs, longest, *cmp.Or(o.Lag, &longest)
			if len(chain.Names) > 0 {
				d.BurnIn, d.Length = *cmp.Or(o.BurnIn, &longest), *cmp.Or(o.Length, new(4*longest))
			}
			return d, nil
		}
	}
}

// pilot runs the design as it stands.
func (d *Design[S]) pilot(ctx context.Context, kernel *kernels.Set, meter *engine.Meter) (engine.Tally, error) {
	simulation := d.buildSimulation(kernel, neverStopped)
	meter.Stage(true, simulation.Plan.PairSteps())
	tally, complete, err := simulation.Run(ctx, d.Options.Threads, meter)
	if err == nil && !complete {
		err = errors.Join(errStopped, ctx.Err())
	}
	return tally, err
}

// Simulation returns the main run. Its identity rests on a few steps of the chain,
// which it takes at once.
func (d *Design[S]) Simulation(kernel *kernels.Set) engine.Simulation {
	simulation := d.buildSimulation(kernel, neverStopped)
	simulation.Identity = fmt.Sprintf("coupling %d %d %d %d %q %x", d.Lag, d.BurnIn, d.Length, d.Patience, d.Chain.Names, hashProbe(d.Chain, kernel))
	return simulation
}

func neverStopped() bool { return false }

// buildSimulation returns all of the run but its identity.
func (d *Design[S]) buildSimulation(kernel *kernels.Set, stopped func() bool) engine.Simulation {
	// Blocks are many enough to share among threads, and no smaller than that needs.
	const blocks = 64
	steps := d.steps()
	// A block scores all rows when it finishes, which is before this last one.
	end := max(d.Lag+d.Patience, d.BurnIn+d.Length, steps[len(steps)-1]) + 2
	plan := meeting.Plan(append(slices.Clone(steps), end), d.Pairs, min(max(d.Pairs/blocks, 4), MaxBatch))
	plan.Columns = meanColumn + 2*len(d.Chain.Names)
	plan.StepCost = 1 << 20 // unknown, so look for cancellation after every step
	return engine.Simulation{
		Plan:     plan,
		Stream:   random.NewOn(kernel, d.Options.Seed).Split(d.Stage),
		NewBatch: func() engine.Batch { return newBatch(d.Chain, d.Schedule, steps, kernel, stopped) },
	}
}

// steps are those at which the bound is tallied.
func (d *Design[S]) steps() []int64 {
	if d.Stage > 0 {
		return engine.ReportedSteps(d.Patience, nil) // the options leave the pilot alone
	}
	horizon := slices.Max(append([]int64{d.Patience}, d.Options.At...))
	return engine.ReportedSteps(cmp.Or(d.Options.Steps, horizon), d.Options.At)
}

// longestTime is the first step by which all of a pilot's pairs had met.
func (d *Design[S]) longestTime(tally engine.Tally) int64 {
	row := 0
	for lagsAt(tally, row).Count > 0 {
		row++
	}
	return d.steps()[row]
}
