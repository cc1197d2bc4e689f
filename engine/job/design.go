package job

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// Design is a job's planned simulation, for running it in parts; see
// [engine.Ledger].
type Design struct {
	engine.Simulation
	// Result reads the simulation's tally. Of run, it takes the threads, the
	// seconds and the pair-steps.
	Result func(tally engine.Tally, complete bool, run engine.RunInfo) Result
	// Migrate runs any stage of the pilot that a loaded design lacks. No tally depends
	// on it, so it is needed only before a complete Result. It can take as long as a pilot.
	Migrate func(ctx context.Context, threads int) error

	model any // the model's engine.Design
}

// MarshalBinary saves the design for [Job.LoadDesign] of the same [WorkVersion].
func (d *Design) MarshalBinary() ([]byte, error) {
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(d.model)
	return out.Bytes(), err
}

// Simulates reports whether the job has a [Design]. Otherwise it can only be run whole.
func (j *Job) Simulates() bool { return j.command.Simulates() }

// Simulates reports whether the command's jobs have a [Design].
func (c Command) Simulates() bool { return commands[c].design != nil }

// Design runs the pilot of a job that simulates. If ctx ends first, the design
// must not be stored or run; its Result of an empty tally is what was reached.
func (j *Job) Design(ctx context.Context, meter *engine.Meter) (*Design, error) {
	return j.design(ctx, meter, nil)
}

// LoadDesign restores a design that was saved for the same job and seed.
func (j *Job) LoadDesign(saved []byte) (*Design, error) {
	return j.design(context.Background(), nil, gob.NewDecoder(bytes.NewReader(saved)))
}

func (j *Job) design(ctx context.Context, meter *engine.Meter, saved *gob.Decoder) (*Design, error) {
	if !j.Simulates() {
		return nil, input.Errorf("command is %q, which simulates nothing and so has no design", j.command)
	}
	return commands[j.command].design(ctx, j, meter, saved)
}

// designer loads a design from saved, or runs the pilot if that is nil.
type designer func(ctx context.Context, j *Job, meter *engine.Meter, saved *gob.Decoder) (*Design, error)

// migrator is a design that an earlier release may have stored with a stage missing.
type migrator interface {
	Migrate(ctx context.Context, kernel *kernels.Set, threads int) error
}

// wrapper completes a model's result.
type wrapper[R any] func(result R, run engine.RunInfo) Result

// designBy joins a model's pilot to its wrapper, which is made first so that it
// can work beside the simulation.
func designBy[D engine.Design[R], R any](pilot func(*Job, context.Context, *engine.Meter) (D, error), newWrapper func(*Job) wrapper[R]) designer {
	return func(ctx context.Context, j *Job, meter *engine.Meter, saved *gob.Decoder) (_ *Design, err error) {
		wrap := newWrapper(j)
		var model D
		if saved == nil {
			model, err = pilot(j, ctx, meter)
		} else if err = saved.Decode(&model); err != nil {
			err = fmt.Errorf("reading a saved design: %w", err)
		}
		if err != nil {
			return nil, err
		}
		return &Design{
			Simulation: model.Simulation(j.kernel),
			Result: func(tally engine.Tally, complete bool, run engine.RunInfo) Result {
				run.Version, run.Kernel = Version(), j.kernel.Name
				return wrap(model.Result(tally, complete), run)
			},
			Migrate: func(ctx context.Context, threads int) error {
				if stored, ok := any(model).(migrator); ok && saved != nil {
					return stored.Migrate(ctx, j.kernel, threads)
				}
				return nil
			},
			model: model,
		}, nil
	}
}

// NewMeter returns the meter for a run of the job's design. The callback may be nil.
func (j *Job) NewMeter(progress func(engine.Progress)) *engine.Meter {
	if j.discrete.model != nil && j.options.Steps == 0 {
		return engine.NewOpenEndedMeter(progress)
	}
	return engine.NewMeter(progress)
}

func (j *Job) simulate(ctx context.Context, progress func(engine.Progress)) (Result, error) {
	meter := j.NewMeter(progress)
	design, err := j.Design(ctx, meter)
	if err != nil {
		return nil, err
	}
	meter.Stage(false, design.Plan.PairSteps())
	tally, complete, err := design.Run(ctx, j.options.Threads, meter)
	if err != nil {
		return nil, err
	}
	return design.Result(tally, complete, meter.RunInfo("", j.options.Threads)), nil
}
