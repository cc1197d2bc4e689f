package gibbs_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
)

func problem(x, b float64, a []float64, start ...float64) gibbs.Problem {
	return gibbs.Problem{X: x, B: b, A: a, Start: start}
}

func versus(p gibbs.Problem, start ...float64) gibbs.Problem {
	p.Versus = start
	return p
}

// options are the command's defaults.
func options(seed uint64) engine.Options {
	return engine.Options{
		Seed: seed, Epsilon: 1e-5, Confidence: 0.95,
		Precision: 1e-3, RelativePrecision: 0.02, TailPairs: 4096, Threads: runtime.GOMAXPROCS(0),
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("too many pair-steps for -short")
	}
}

// load reads cases whose values were computed by independent quadrature.
func load[T any](name string) (cases []T) {
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join("testdata", name))), &cases); err != nil {
		panic(err)
	}
	return cases
}

// knownCurve is a problem with its exact distance at some steps.
type knownCurve struct {
	gibbs.Problem
	TV map[int64]float64
}

func example() gibbs.Problem { return problem(2, 3, []float64{1, 2, 3, 4, 5}, 1, 1) }

// fixed returns options for a set number of pairs and steps, whose intervals
// should all cover at once.
func fixed(pairs, steps int64) engine.Options {
	o := options(1)
	o.Pairs, o.Steps, o.Confidence = pairs, steps, 0.9999
	return o
}

func covers(r engine.Row, distance float64) bool {
	return float64(r.TVLow) <= distance && distance <= float64(r.TVHigh)
}

// problems generates shapes from 0.2 to 10^shapes, x and b within 10^±scales,
// and starts further out still.
func problems(deepest int, shapes, scales float64) *rapid.Generator[gibbs.Problem] {
	return rapid.Custom(func(t *rapid.T) gibbs.Problem {
		source := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream")))
		power := func(least, most float64) float64 { return math.Pow(10, least+(most-least)*source.Float64()) }
		depth := 2 + source.IntN(deepest-1)
		p := problem(power(-scales, scales), power(-scales, scales), nil)
		for range depth + 1 {
			p.A = append(p.A, power(-0.7, shapes))
		}
		for range depth / 2 {
			p.Start, p.Versus = append(p.Start, power(-1.5*scales, 1.5*scales)), append(p.Versus, power(-1.5*scales, 1.5*scales))
		}
		if source.IntN(3) > 0 {
			p.Versus = nil
		}
		return p
	})
}
