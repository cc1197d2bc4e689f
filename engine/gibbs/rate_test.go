package gibbs_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
)

func coversRate(rate *engine.Rate, expected float64) bool {
	return rate.Low <= expected && expected <= rate.High
}

// One step shows nothing of the long run, so these rates come from their own simulation.
// At depth 3 with x = b the rate is A₂/(A₁ + A₃ − 1).
func TestRateDoesNotNeedLongCurve(t *testing.T) {
	for _, c := range []struct {
		problem  gibbs.Problem
		expected float64
	}{
		{example(), exampleRate},
		{versus(problem(1, 1, []float64{4, 20, 20, 4}, 1e6), 1e-6), 40.0 / 47},
		{problem(1, 1, []float64{0.8, 0.12, 0.08, 6}, 1), 0.2 / 6},
		{problem(1e-3, 1e-3, []float64{4.43, 0.657, 3.03}, 1), 0.869}, // by quadrature; a plateau of six decades
	} {
		const seedCount = 20
		var missCount, biasedMissCount int
		for seed := range uint64(seedCount) {
			o := fixed(16, 1)
			o.Seed, o.Confidence = seed, 0.95
			rate := must(gibbs.TV(t.Context(), c.problem, o)).Rate
			if !coversRate(rate, c.expected) {
				missCount++
			}
			if !coversRate(rate, math.Pow(c.expected, 1.6)) {
				biasedMissCount++
			}
		}
		if missCount > 1 || biasedMissCount < seedCount/2 {
			t.Errorf("%v: %d of %d intervals miss the rate, and %d a biased one", c.problem, missCount, seedCount, biasedMissCount)
		}
		if testing.Short() {
			break
		}
	}
}

// The starts differ only in a block of levels that is a little faster than the slowest.
func TestRateIsNotThatOfFasterMode(t *testing.T) {
	skipIfShort(t)
	p := versus(problem(1, 1e-6, []float64{10, 100, 0.001, 103, 10}, 10, 1e7), 15, 1e7)
	const expected = 0.919649 // by quadrature
	o := fixed(4096, 1000)
	o.Confidence = 0.95
	if r := must(gibbs.TV(t.Context(), p, o)); !coversRate(r.Rate, expected) || r.UpperDecay.Value > expected-1e-3 {
		t.Errorf("rate %+v, upper_decay %+v", *r.Rate, *r.UpperDecay)
	}
}

// This run costs less than the rate's simulation, without which its tail would be held.
func TestSmallSlowRunKeepsItsTail(t *testing.T) {
	skipIfShort(t)
	r := must(gibbs.TV(t.Context(), problem(1, 1, []float64{10, 4000, 4000, 10}, 1), fixed(512, 8000)))
	if !r.TailReliable || r.Rate == nil || !coversRate(r.Rate, 8000.0/8019) {
		t.Errorf("rate %+v, notes %q", r.Rate, r.Notes)
	}
}

// On these chains the bound's decay is not the long-run rate, and simulation cannot
// determine that: it is at the edge of a continuous spectrum, or too slow for the run.
func TestRateIsUnknownWhereSimulationCannotFindIt(t *testing.T) {
	skipIfShort(t)
	ones := func(count int) []float64 { return slices.Repeat([]float64{1}, count) }
	for _, c := range []struct {
		problem gibbs.Problem
		steps   int64
	}{
		{versus(problem(0.0861, 0.129, []float64{0.349, 6.49, 0.548, 0.395}, 6.57), 0.00435), 300}, // 0.98020
		{problem(1, 1, slices.Repeat([]float64{0.5}, 5), ones(2)...), 3},                           // π/4
		{problem(1, 1, slices.Repeat([]float64{3}, 257), ones(128)...), 3},                         // about 0.99987
		{problem(1, 1, []float64{0.75, 2, 2, 2, 2, 0.75}, ones(2)...), 3},                          // five levels drift as one
	} {
		o := fixed(512, c.steps)
		o.Seed = 78
		if r := must(gibbs.TV(t.Context(), c.problem, o)); r.Rate != nil || r.UpperDecay == nil {
			t.Errorf("depth %d: rate %+v, upper_decay %+v", c.problem.Depth(), r.Rate, r.UpperDecay)
		}
	}
}
