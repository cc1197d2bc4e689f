package job

import (
	"cmp"
	"math"

	"github.com/lockstep-mcmc/lockstep/engine/gibbs/couple"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/exact"
	"github.com/lockstep-mcmc/lockstep/engine/internal/meeting"
)

// Cost guesses the seconds of one core that the job takes, from its options
// alone. Without steps it assumes a chain that mixes like the paper's example, so
// a slow chain can cost far more.
func (j *Job) Cost() float64 {
	const overhead = 1e-3
	o, depth, size := j.options, float64(j.problem.Depth()), float64(j.discrete.Size)
	decades := 1 - math.Log10(o.Epsilon)
	steps := func(guess float64) float64 { return cmp.Or(float64(o.Steps), guess) }
	meetingPairs, _ := meeting.Pairs(o) // 0 for options that do not fix them
	pairs := float64(meetingPairs)

	switch j.command {
	case TV:
		const perLevel, pilot = 5e-9, 0.02
		mixing := decades * max(depth, depth*depth/4) * 1.25
		if o.Pairs != 0 {
			return overhead + depth*(perLevel*pairs*steps(mixing)+pilot*min(1, math.Sqrt(pairs/3e5)))
		}
		early := min(steps(mixing), mixing/8) / (o.Precision * o.Precision)
		crossing := min(steps(mixing), mixing) * 100 / (o.RelativePrecision * o.RelativePrecision)
		return depth * (pilot + perLevel*(early+crossing+float64(o.TailPairs)*steps(mixing)))
	case Couple:
		return overhead + 15e-9*float64(cmp.Or(o.Pairs, couple.DefaultPairs))*steps(14*decades)
	case Exact:
		if j.problem.Depth() > exact.MaxDepth {
			return overhead // it is refused at once
		}
		return 0.15 * math.Pow(30, depth-4)
	case TVHypercube, TVShuffle:
		return overhead + 1e-9*pairs*max(size, 50)
	case TVMatrix:
		if j.discrete.Start == "" && o.Pairs == 0 { // the bound is computed, not simulated
			return overhead + 1e-8*math.Pow(size, 4)
		}
		if j.discrete.Start == "" {
			pairs *= size * (size - 1) / 2
		}
		return overhead + 5e-9*pairs*min(steps(size), max(size, 10))
	case ExactHypercube:
		return overhead + min(1e-9*size*steps(size*decades), 1e-3*math.Sqrt(size))
	case ExactShuffle:
		return overhead + 0.25*math.Exp(3*(math.Sqrt(size)-math.Sqrt(40)))
	case ExactMatrix:
		return overhead + 1e-9*size*size*min(size, 2000)*decades
	default:
		return overhead
	}
}
