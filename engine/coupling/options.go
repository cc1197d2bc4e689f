package coupling

import (
	"cmp"
	"math/rand/v2"
	"runtime"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/internal/meeting"
)

// Options say how a chain is run. Begin with [DefaultOptions].
type Options struct {
	// Precision and RelativePrecision apply to the interval of the bound, and the
	// latter may be 0. Steps ends the curve, though pairs still run until they
	// meet. TailPairs is not used.
	engine.Options

	// Patience is the most coupled steps that a pair is given to meet.
	Patience int64

	// A pilot run chooses those of these that are nil.
	Lag    *int64 // the steps by which the leading copy is ahead
	BurnIn *int64 // the first step in the averages
	Length *int64 // the number of steps in the averages
}

// DefaultOptions returns a random seed, every core, a 95% interval of ±0.01 for
// the bound, an epsilon of 0.01 and a patience of a million steps.
func DefaultOptions() Options {
	return Options{
		Seed: rand.Uint64(), Epsilon: 0.01, Confidence: 0.95, Precision: 0.01,
		Threads:  min(runtime.GOMAXPROCS(0), engine.MaxThreads),
		Patience: 1e6,
	}
}

// pairs checks the options and returns the number of pairs that they ask for.
func (o Options) pairs() (int64, error) {
	steps := func(name string, value *int64, least int64) error {
		if value == nil {
			return nil
		}
		return input.Between(name, *value, least, engine.MaxSteps)
	}
	pairs, err := meeting.Pairs(o.Options)
	if o.Pairs == 0 {
		pairs += pairs / 10 // a pair may count more than once in the bound
	}
	return pairs, cmp.Or(err,
		steps("patience", &o.Patience, 1),
		steps("lag", o.Lag, 1),
		steps("burn-in", o.BurnIn, 0),
		steps("length", o.Length, 1),
	)
}
