package job

import (
	"fmt"
	"time"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/couple"
)

// Kind is the type of an option's value, as help shows it.
type Kind string

// The values of [Kind].
const (
	Real     Kind = "number"   // 0.5, 1e-5 or 1/3
	Count    Kind = "count"    // a whole number: 1000000, 1_000_000 or 1e6
	List     Kind = "list"     // separated by commas or spaces, in optional brackets
	Name     Kind = "name"     // one of a few words
	Duration Kind = "duration" // seconds, 1h30m, 1:30:00 or 2-12:00:00
	Switch   Kind = "bool"     // true or false
)

// Option describes one option of a [Spec].
type Option struct {
	Name    string
	Kind    Kind
	Default Value // empty if there is none, or if Help describes it
	Help    string
	// Cumulative says that a repeated flag extends the list. Otherwise the last wins.
	Cumulative bool

	required bool
	excludes []string
	set      setter
}

// setter parses an option's text into a job.
type setter func(j *Job, name, text string) error

// into returns the setter that parses into one field.
func into[T any](parse parser[T], field func(*Job) *T) setter {
	return func(j *Job, name, text string) (err error) {
		*field(j), err = parse(name, text)
		return err
	}
}

// MaxDraws is the most variates, or rows of the posterior, in one sample.
const MaxDraws = int64(1e15)

// defaultDepth is that of the paper's main example.
const defaultDepth = 4

var options = []Option{
	{
		Name: "x", Kind: Real, Default: "2", Help: "the observation",
		set: into(parseReal, func(j *Job) *float64 { return &j.problem.X }),
	},
	{
		Name: "b", Kind: Real, Default: "3", Help: "the rate of the top prior",
		set: into(parseReal, func(j *Job) *float64 { return &j.problem.B }),
	},
	{
		Name: "a", Kind: List, Help: "the shapes a1,...,a(n+1), or one to repeat with --depth (default 1,2,3,4,5)",
		set: into(listOf(parseReal), func(j *Job) *[]float64 { return &j.problem.A }),
	},
	{
		Name: "depth", Kind: Count, Help: "the number of levels n; without -a, the shapes are 1,2,...,n+1",
		set: into(countIn(2, gibbs.MaxDepth), func(j *Job) *int { return &j.depth }),
	},
	{
		Name: "start", Kind: List, Default: "1", Help: "the even levels u2,u4,... at step 0, or one value for all",
		set: into(listOf(parseReal), func(j *Job) *[]float64 { return &j.problem.Start }),
	},
	{
		Name: "versus", Kind: List, Default: stationary, Help: `a second start, or "` + stationary + `"`,
		set: into(parseVersus, func(j *Job) *[]float64 { return &j.problem.Versus }),
	},
	{
		Name: "epsilon", Kind: Real, Default: "1e-5", Help: "the distance at which the mixing time is read",
		set: into(parseReal, func(j *Job) *float64 { return &j.options.Epsilon }),
	},
	{
		Name: "steps", Kind: Count,
		Help: fmt.Sprintf("the last step (default: until epsilon is reached, at most %d)", engine.StepCap),
		set:  into(countIn(1, engine.MaxSteps), func(j *Job) *int64 { return &j.options.Steps }),
	},
	{
		Name: "at", Kind: List, Cumulative: true,
		Help: fmt.Sprintf("up to %d steps to report besides the usual ones", engine.MaxAt),
		set:  into(listOf(countIn(1, engine.MaxSteps)), func(j *Job) *[]int64 { return &j.options.At }),
	},
	{
		Name: "precision", Kind: Real, Default: "1e-3", Help: "half-width of the distance's interval at every step",
		set: into(parseReal, func(j *Job) *float64 { return &j.options.Precision }),
	},
	{
		Name: "relative-precision", Kind: Real, Default: "0.02", Help: "the same as a share of epsilon, where the curve crosses it",
		set: into(parseReal, func(j *Job) *float64 { return &j.options.RelativePrecision }),
	},
	{
		Name: "tail-pairs", Kind: Count, Default: "4096", Help: "pairs in the resampled far tail",
		set: into(countIn(1, engine.MaxPairs), func(j *Job) *int64 { return &j.options.TailPairs }),
	},
	{
		Name: "pairs", Kind: Count, Help: "exactly this many pairs at every step, instead of the three options above",
		excludes: precisionOptions,
		set:      into(countIn(1, engine.MaxPairs), func(j *Job) *int64 { return &j.options.Pairs }),
	},
	{
		Name: "confidence", Kind: Real, Default: "0.95", Help: "the level of every interval, pointwise",
		set: into(parseReal, func(j *Job) *float64 { return &j.options.Confidence }),
	},
	{
		Name: "as-printed", Kind: Switch, Help: "use the constants as the paper prints them; that bound is not proved",
		set: into(parseSwitch, func(j *Job) *bool { return &j.asPrinted }),
	},
	{
		Name: "shot", Kind: Count, Help: fmt.Sprintf("the step at which the one-shot coupling is carried out (default %d)", couple.DefaultShot),
		set: into(countIn(1, engine.MaxSteps), func(j *Job) *int64 { return &j.shot }),
	},
	{
		Name: "paths", Kind: Count, Help: "export this many whole paths, step by step",
		set: into(countIn(0, couple.MaxPaths), func(j *Job) *int { return &j.paths }),
	},
	{
		Name: "shape", Kind: Real, Help: "the shape (required)", required: true,
		set: into(parseReal, func(j *Job) *float64 { return &j.shape }),
	},
	{
		Name: "rate", Kind: Real, Default: "1", Help: "the rate, which is 1/scale: the mean is shape/rate",
		set: into(parseReal, func(j *Job) *float64 { return &j.rate }),
	},
	{
		Name: "n", Kind: Count, Help: "the number of draws (required)", required: true,
		set: into(countIn(1, MaxDraws), func(j *Job) *int64 { return &j.draws }),
	},
	{
		Name: "seed", Kind: Count, Help: "an unsigned 64-bit seed (default: random, and reported)",
		set: into(parseSeed, func(j *Job) *uint64 { return &j.options.Seed }),
	},
	{
		Name: "threads", Kind: Count, Help: "worker threads; they never change a result (default: every core)",
		set: into(countIn(1, engine.MaxThreads), func(j *Job) *int { return &j.options.Threads }),
	},
	{
		Name: "kernel", Kind: Name, Default: "auto", Help: "the instruction set: auto, avx512, avx2, neon or portable",
		set: into(parseName, func(j *Job) *string { return &j.options.Kernel }),
	},
	{
		Name: "time-limit", Kind: Duration, Help: "stop after this long, such as 90s, 2h or 1:30:00, and report what was reached",
		set: into(parseDuration, func(j *Job) *time.Duration { return &j.timeLimit }),
	},
}
