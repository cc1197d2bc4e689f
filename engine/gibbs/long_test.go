//go:build long

package gibbs_test

import (
	"flag"
	"math"
	"strconv"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/exact"
)

var seeds = flag.Int("seeds", 300, "seeds for each case of TestLongCoverage")

func TestLongCoverage(t *testing.T) {
	type shapes = []float64
	coarse := engine.Options{Precision: 0.005, RelativePrecision: 0.05}
	coarser := engine.Options{Precision: 0.01, RelativePrecision: 0.15}
	cases := []coverageCase{
		{"example", example(), engine.Options{}},
		{"example-far", example(), engine.Options{Pairs: 4096, Steps: 600}},
		{"two-starts", versus(example(), 10, 0.1), engine.Options{Pairs: 20001, Steps: 45}},
		{"few-pairs", problem(1, 2, shapes{1, 2, 3, 4}, 1), engine.Options{Pairs: 100, Steps: 25}},
		{"depth-2", problem(0.3, 7, shapes{2.5, 0.7, 4}, 40), coarse},
		{"small-shapes", problem(0.5, 2, shapes{0.9, 0.4, 0.6, 0.8, 0.9}, 1, 1), coarser},
		{"small-inner-shapes", problem(1, 1, shapes{3, 0.3, 0.2, 3}, 5), coarse},
		{"large-shapes", problem(10, 20, shapes{150, 300, 200, 400, 250}, 1, 1), coarse},
		{"small-x-large-b", problem(1e-3, 1e3, shapes{2, 3, 4, 3}, 1), coarser},
		{"plateau", problem(1e-3, 1e3, shapes{2, 3, 2, 4}, 1), engine.Options{Pairs: 8192, Steps: 200}},
		{"large-x-small-b", problem(1e3, 1e-3, shapes{3, 2, 4, 3, 5}, 1, 1), coarser},
		{"start-far-above", problem(2, 3, shapes{1, 2, 3, 4, 5}, 1e6, 1e6), coarse},
		{"start-far-above-3", problem(2, 3, shapes{1, 2, 3, 4}, 1e6), engine.Options{Pairs: 10000, Steps: 100}},
		{"start-far-apart", problem(2, 3, shapes{2, 2, 3, 4, 3}, 1e-6, 1e6), coarse},
		{"vague-prior", problem(2, 0.001, shapes{4, 3, 2, 0.001}, 1), coarse},
		{"vague-prior-4", problem(2, 0.001, shapes{4, 3, 3, 2, 0.001}, 1, 1), coarser},
		{"slow", problem(1, 1, shapes{3, 200, 200, 3}, 3), coarser},
	}
	var all hits
	for _, cc := range cases {
		t.Run(cc.name, func(t *testing.T) {
			found, precise := cc.measure(t, *seeds, 1)
			t.Logf("%v precision met %.3f", found, precise.share())
			for name, h := range found {
				if h.tried >= *seeds/3 && h.share() < 0.90 {
					t.Errorf("%s: %d of %d intervals cover", name, h.covered, h.tried)
				}
			}
			all = hits{all.covered + found.pooled().covered, all.tried + found.pooled().tried}
		})
	}
	if t.Logf("pooled: %.4f of %d", all.share(), all.tried); all.share() < 0.94 {
		t.Error("the pooled coverage is under 94%")
	}
}

func TestLongKnownCurves(t *testing.T) {
	mixingTimes := []int64{27, 30, 18, 23}
	for i, c := range load[knownCurve]("curves.json") {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			o := options(1)
			if i < len(mixingTimes) {
				o.Precision = 1e-5
			}
			r := must(gibbs.TV(t.Context(), c.Problem, o))
			worst, widest := 0.0, 0.0
			for _, row := range r.Curve {
				if want, known := c.TV[row.T]; known {
					worst = max(worst, math.Abs(float64(row.TV)-want))
				}
				widest = max(widest, row.HalfWidth())
			}
			t.Logf("worst error %.2g, widest half-width %.3g, mixing time %d; %+v", worst, widest, *r.MixingTime.Estimate, r.Run)
			if worst > 2*o.Precision || widest > o.Precision || i < len(mixingTimes) && *r.MixingTime.Estimate != mixingTimes[i] {
				t.Errorf("notes: %q", r.Notes)
			}
		})
	}
}

func TestLongMillionSteps(t *testing.T) { checkExampleTail(t, 1_050_000, 15, 1e-5) }

func TestLongSlowChain(t *testing.T) {
	truth := must(exact.Solve(t.Context(), problem(1, 1, []float64{3, 2e5, 2e5, 3}, 3), exact.Options{Epsilon: 1e-5}))
	checkSlowChain(t, 2e5, *truth.MixingTime.Estimate)
}

func TestLongGaussianLimit(t *testing.T) { checkGaussianLimit(t, 64, fixed(50_000, 0)) }
