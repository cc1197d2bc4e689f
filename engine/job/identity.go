package job

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete"
	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// Key describes all that decides the job's result but the seed, as a JSON object
// that is the same however the options were written. Studies derive their seeds
// from it, so it must not change between releases: a new member is left out when
// it is zero, as all are.
func (j *Job) Key() string {
	p, o, chain := j.problem, j.options, j.discrete.DiscreteChain
	if o.Pairs != 0 {
		o.Precision, o.RelativePrecision, o.TailPairs = 0, 0, 0
	}
	start, versus := member("start", p.Start), member("versus", p.Versus)
	if finite, ok := j.discrete.model.(discrete.Finite); ok { // a state may be named in several ways
		start, versus = member("start", finite.Starts), keyMember{}
	} else if chain.Kind != "" {
		start, versus = member("start", chain.Start), member("versus", chain.Versus)
	}
	members := []keyMember{
		member("x", p.X), member("b", p.B), member("a", p.A),
		member("size", chain.Size), member("rows", chain.Digest), member("coupling", chain.Coupling), start, versus,
		member("epsilon", o.Epsilon), member("steps", o.Steps), member("at", slices.Compact(slices.Sorted(slices.Values(o.At)))),
		member("precision", o.Precision), member("relative-precision", o.RelativePrecision), member("tail-pairs", o.TailPairs),
		member("pairs", o.Pairs), member("confidence", o.Confidence),
		member("as-printed", j.asPrinted), member("shot", j.shot), member("paths", j.paths), member("normalize", j.matrixOptions.Normalize),
	}
	key := []string{`"command":"` + string(j.command) + `"`}
	for _, m := range members {
		if slices.Contains(commands[j.command].options, m.option) && !slices.Contains(zeros, m.value) {
			key = append(key, `"`+m.option+`":`+m.value)
		}
	}
	return "{" + strings.Join(key, ",") + "}"
}

type keyMember struct{ option, value string }

var zeros = []string{"0", `""`, "null", "false"}

func member[T any](option string, value T) keyMember {
	text, _ := json.Marshal(value) // Parse has refused what JSON cannot hold
	return keyMember{option, string(text)}
}

// WithSeed returns the same job with another seed.
func (j *Job) WithSeed(seed uint64) *Job {
	other := *j
	other.options.Seed = seed
	return &other
}

// WithThreads returns the same job on another number of threads, from 1 to
// [engine.MaxThreads]. Any other counts as the nearest of those.
func (j *Job) WithThreads(threads int) *Job {
	other := *j
	other.options.Threads = min(max(threads, 1), engine.MaxThreads)
	return &other
}

// Threads is the number of threads that the job may use.
func (j *Job) Threads() int { return j.options.Threads }

// TimeLimit is how long the job may run, or 0.
func (j *Job) TimeLimit() time.Duration { return j.timeLimit }

// Shapes returns a_1…a_(n+1) of a job on the Gibbs sampler.
func (j *Job) Shapes() []float64 { return slices.Clone(j.problem.A) }

// Command is the job's command.
func (j *Job) Command() Command { return j.command }

// ReadResult reads the JSON form of a result of the command.
func (c Command) ReadResult(text []byte) (Result, error) {
	var result Result
	switch c {
	case TV:
		result = new(TVResult)
	case Exact:
		result = new(ExactResult)
	case Bound:
		result = new(BoundResult)
	case Couple:
		result = new(CoupleResult)
	case TVHypercube, TVShuffle, TVMatrix:
		result = new(DiscreteResult)
	case ExactHypercube, ExactShuffle, ExactMatrix:
		result = new(ExactDiscreteResult)
	default:
		return nil, input.Errorf("command is %q, which has no result", c)
	}
	if err := json.Unmarshal(text, result); err != nil {
		return nil, err
	}
	return result, nil
}
