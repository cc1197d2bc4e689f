package job

import (
	"cmp"
	"context"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// Job is a [Spec] that has been parsed and checked. It does not change
// afterwards, so it may be run many times, also at once.
type Job struct {
	command   Command
	options   engine.Options
	kernel    *kernels.Set
	timeLimit time.Duration
	seedDrawn bool
	dir       string

	problem   gibbs.Problem
	depth     int
	asPrinted bool
	shot      int64
	paths     int

	discrete      discreteJob
	matrixRows    string
	matrixOptions matrix.Options

	shape, rate float64
	draws       int64
	sampler     *Sampler
}

// newJob sets the defaults that are not constants.
func newJob(s Spec) *Job {
	_, seeded := s.Options["seed"]
	return &Job{
		command:   s.Command,
		dir:       s.Dir,
		seedDrawn: !seeded && slices.Contains(commands[s.Command].options, "seed"),
		options:   engine.Options{Seed: rand.Uint64(), Threads: min(runtime.GOMAXPROCS(0), engine.MaxThreads)},
	}
}

// Seed returns the job's seed, and whether it was drawn at random: the command
// takes a seed and the Spec gave none.
func (j *Job) Seed() (seed uint64, drawn bool) { return j.options.Seed, j.seedDrawn }

// Run computes the job's result. If ctx is cancelled or the time limit passes,
// it returns what was reached, marked as not complete. progress may be nil; see
// [engine.Options.Progress].
func (j *Job) Run(ctx context.Context, progress func(engine.Progress)) (Result, error) {
	run := commands[j.command].run
	if j.Simulates() {
		run = (*Job).simulate
	}
	switch {
	case j.sampler != nil:
		return nil, input.Errorf("%s gives draws rather than a result; use its Sampler", j.command)
	case run == nil:
		return nil, input.Errorf("the job is empty; make it with Spec.Parse")
	}
	ctx, cancel := j.withTimeLimit(ctx)
	defer cancel()
	return run(j, ctx, progress)
}

func (j *Job) withTimeLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	if j.timeLimit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, j.timeLimit)
}

// prepareModel reconciles the shapes with the depth.
func (j *Job) prepareModel() error {
	model := &j.problem.Model
	switch shapes := len(model.A); {
	case shapes == 0:
		for i := range cmp.Or(j.depth, defaultDepth) + 1 {
			model.A = append(model.A, float64(i+1))
		}
	case shapes == 1 && j.depth == 0:
		return input.Errorf("a has one shape; give depth to repeat it, or at least 3 shapes")
	case shapes == 1:
		model.A = slices.Repeat(model.A, j.depth+1)
	case j.depth != 0 && shapes != j.depth+1:
		return input.Errorf("a has %d shapes; depth %d needs %d, or one to repeat", shapes, j.depth, j.depth+1)
	}
	return model.Validate()
}

func (j *Job) prepareProblem() error {
	if err := j.prepareModel(); err != nil {
		return err
	}
	for _, start := range []*[]float64{&j.problem.Start, &j.problem.Versus} {
		if len(*start) == 1 {
			*start = slices.Repeat(*start, j.problem.Depth()/2)
		}
	}
	return cmp.Or(j.problem.Validate(), j.options.Validate())
}

func (j *Job) prepareKernel() (err error) {
	j.kernel, err = kernels.Select(j.options.Kernel)
	return err
}

// version is set by release builds, with
// -ldflags "-X github.com/lockstep-mcmc/lockstep/engine/job.version=v1.2.3".
var version string

// Version is the version of lockstep in this program.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/lockstep-mcmc/lockstep" {
				return module.Version
			}
		}
	}
	return cmp.Or(version, "(devel)")
}
