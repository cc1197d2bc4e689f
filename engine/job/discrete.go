package job

import (
	"context"
	"fmt"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/exact"
	"github.com/lockstep-mcmc/lockstep/engine/internal/meeting"
)

// DiscreteChain describes a discrete chain and the two laws that a result compares.
type DiscreteChain struct {
	Kind string `json:"kind"` // hypercube, shuffle or matrix
	Size int    `json:"size"` // coordinates, cards or states
	File string `json:"file,omitempty"`
	// Digest is the SHA-256 hash of a matrix's entries, whatever their format.
	Digest   string            `json:"digest,omitempty"`
	Coupling discrete.Coupling `json:"coupling,omitempty"`
	// The starts, as they were given.
	Start  string `json:"start,omitempty"`
	Versus string `json:"versus,omitempty"`
}

// DiscreteHeader opens the results of discrete chains.
type DiscreteHeader struct {
	Schema int           `json:"schema"`
	Chain  DiscreteChain `json:"chain"`
}

// DiscreteResult is the result of [TVHypercube], [TVShuffle] and [TVMatrix].
type DiscreteResult struct {
	DiscreteHeader
	discrete.Result
}

// Completed reports whether the run went to its end.
func (r *DiscreteResult) Completed() bool { return r.Complete }

// ExactDiscreteResult is the result of [ExactHypercube], [ExactShuffle] and [ExactMatrix].
type ExactDiscreteResult struct {
	DiscreteHeader
	exact.Result
}

// Completed reports whether the run went to its end.
func (r *ExactDiscreteResult) Completed() bool { return r.Complete }

// discreteJob is the part of a [Job] that is about a discrete chain.
type discreteJob struct {
	DiscreteChain
	model discrete.Chain
}

func sizeOption(unit string, most int) Option {
	return Option{
		Name: "size", Kind: Count, Help: fmt.Sprintf("the number of %s, up to %d (required)", unit, most), required: true,
		set: into(countIn(1, most), func(j *Job) *int { return &j.discrete.Size }),
	}
}

func startOption(kind Kind, help string) Option {
	return Option{Name: "start", Kind: kind, Help: help, set: into(parseText, func(j *Job) *string { return &j.discrete.Start })}
}

func versusOption(kind Kind, help string) Option {
	return Option{Name: "versus", Kind: kind, Default: stationary, Help: help, set: into(parseText, func(j *Job) *string { return &j.discrete.Versus })}
}

func namesOf(options []Option) (names []string) {
	for _, option := range options {
		names = append(names, option.Name)
	}
	return names
}

// meetingCommand is tv for a chain with the given options of its own.
func meetingCommand(prepare func(*Job) error, own ...Option) command {
	return command{
		options: slices.Concat(namesOf(own), curveOptions, []string{"precision", "relative-precision", "pairs", "confidence"}, randomOptions),
		own: append(slices.Clone(own), Option{
			Name: "relative-precision", Kind: Real, Help: "the same as a share of epsilon, where the bound crosses it (default: none)",
			set: into(parseFraction, func(j *Job) *float64 { return &j.options.RelativePrecision }),
		}),
		help: map[string]string{
			"steps":     "the last step (default: until the bound reaches epsilon or all pairs have met)",
			"precision": "half-width of the coupling bound's interval at every step",
			"pairs":     "exactly this many pairs, instead of the two options above",
		},
		prepare: []func(*Job) error{prepare, (*Job).prepareMeeting, (*Job).prepareKernel},
		design:  designBy((*Job).designMeeting, (*Job).wrapMeeting),
	}
}

func (j *Job) prepareMeeting() error {
	if _, err := meeting.Pairs(j.options); err != nil {
		return err
	}
	return j.discrete.model.Validate()
}

func (j *Job) discreteHeader() DiscreteHeader {
	return DiscreteHeader{Schema, j.discrete.DiscreteChain}
}

func (j *Job) designMeeting(ctx context.Context, _ *engine.Meter) (*discrete.Design, error) {
	design, err := discrete.NewDesign(j.discrete.model, j.options)
	if err != nil {
		return nil, err
	}
	design.ComputeLaw(ctx, j.kernel, j.options.Threads)
	return design, nil
}

func (j *Job) wrapMeeting() wrapper[*discrete.Result] {
	return func(result *discrete.Result, run engine.RunInfo) Result {
		run.PairSteps = result.Run.PairSteps // the meter misses the steps that were leapt over
		result.Run = run
		return &DiscreteResult{j.discreteHeader(), *result}
	}
}

func (j *Job) exactOptions() exact.Options {
	return exact.Options{Epsilon: j.options.Epsilon, Steps: j.options.Steps, At: j.options.At, Threads: j.options.Threads}
}

// exactCommand is exact for a chain with the given options of its own.
func exactCommand(prepare func(*Job) error, solve func(*Job, context.Context) (*exact.Result, error), own ...Option) command {
	return command{
		options: slices.Concat(namesOf(own), curveOptions, exactOptions),
		own:     own,
		help:    exactHelp,
		prepare: []func(*Job) error{prepare, func(j *Job) error { return j.exactOptions().Validate() }},
		run: func(j *Job, ctx context.Context, _ func(engine.Progress)) (Result, error) {
			result, err := solve(j, ctx)
			if err != nil {
				return nil, err
			}
			return &ExactDiscreteResult{j.discreteHeader(), *result}, nil
		},
	}
}

// exactBySize is exact for a chain that its size describes.
func exactBySize(kind string, size Option, solve func(context.Context, int, exact.Options) (*exact.Result, error)) command {
	return exactCommand(func(j *Job) error {
		j.discrete.Kind, j.discrete.Versus = kind, stationary
		return nil
	}, func(j *Job, ctx context.Context) (*exact.Result, error) {
		return solve(ctx, j.discrete.Size, j.exactOptions())
	}, size)
}
