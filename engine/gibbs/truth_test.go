package gibbs_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/exact"
)

// coarseOptions ask for a rough curve of 300 steps.
func coarseOptions(seed uint64) engine.Options {
	o := options(seed)
	o.Steps, o.Precision, o.RelativePrecision = 300, 0.01, 0.2
	return o
}

// checkRowOrder requires that tv is positive, never rises, and lies within its
// interval and under the coupling bound.
func checkRowOrder(t *testing.T, p gibbs.Problem, curve []engine.Row) {
	t.Helper()
	previous := engine.Number(1)
	for _, row := range curve {
		if row.TV <= 0 || row.TV > min(previous, row.TVHigh, row.Upper) || row.TV < row.TVLow || !(row.TVHigh <= row.UpperHigh) {
			t.Fatalf("%v: row %+v follows a tv of %v", p, row, previous)
		}
		if row.TV.Known() {
			previous = row.TV
		}
	}
}

// listFalseBounds returns the steps at which upper_high is below the exact distance.
func listFalseBounds(curve []engine.Row, truth *exact.Result) (steps []int64) {
	for _, row := range curve {
		i := slices.IndexFunc(truth.Curve, func(r exact.Row) bool { return r.T == row.T })
		if i >= 0 && row.Log10UpperHigh < truth.Curve[i].Log10TV {
			steps = append(steps, row.T)
		}
	}
	return steps
}

// checkSmallShapes runs a chain whose growth in one step rests on few pairs, and
// whose coupling bound is only 3% above the distance.
func checkSmallShapes(t *testing.T, seedCount uint64, maxMisses int, getOptions func(seed uint64) engine.Options) {
	t.Helper()
	p := problem(0.6, 0.35, []float64{0.8, 0.12, 0.08, 6}, 1)
	truth, misses := must(exact.Solve(t.Context(), p, exact.Options{Epsilon: 1e-5, Steps: 300})), map[int64]int{}
	for seed := range seedCount {
		r := must(gibbs.TV(t.Context(), p, getOptions(seed)))
		if r.TailReliable {
			t.Errorf("seed %d: the tail is called reliable", seed)
		}
		if m := r.MixingTime; r.PrecisionMet != nil && (m.High == nil || *m.High != *truth.MixingTime.Estimate) {
			t.Errorf("seed %d: the mixing time is %+v, expected %d", seed, m, *truth.MixingTime.Estimate)
		}
		for _, step := range listFalseBounds(r.Curve, truth) {
			if misses[step]++; misses[step] > maxMisses {
				t.Fatalf("upper_high at step %d is below the distance in more than %d of %d seeds", step, maxMisses, seedCount)
			}
		}
	}
}

func TestSmallShapesKeepTrueBound(t *testing.T) {
	skipIfShort(t)
	checkSmallShapes(t, 40, 1, func(seed uint64) engine.Options {
		o := fixed(4096, 100)
		o.Seed, o.Confidence = seed, 0.95
		return o
	})
}

// Resampling underestimates this tail, although each step's growth is spread over many pairs.
func TestTailOfContinuousSpectrumIsUnreliable(t *testing.T) {
	skipIfShort(t)
	p := problem(2.2, 0.00138, []float64{364, 0.697, 18.6, 0.269, 1.45}, 18.9, 373)
	if must(gibbs.TV(t.Context(), p, fixed(4096, 1000))).TailReliable {
		t.Error("the tail is called reliable")
	}
}

// The tail rests on the few pairs that stay on a plateau of 24 decades.
func TestPlateauKeepsTrueBound(t *testing.T) {
	skipIfShort(t)
	p := problem(1e-12, 1e-12, []float64{3.77, 0.964, 1.6}, 1)
	truth := must(exact.Solve(t.Context(), p, exact.Options{Epsilon: 1e-5, Steps: 300}))
	for seed := range uint64(20) {
		o := fixed(4096, 300)
		o.Seed, o.Confidence = seed, 0.99
		if steps := listFalseBounds(must(gibbs.TV(t.Context(), p, o)).Curve, truth); steps != nil {
			t.Errorf("seed %d: upper_high is below the distance at steps %v", seed, steps)
		}
	}
}

// Levels 1 and 2 hardly touch levels 3 and 4. They are 2% slower in the mean, but so noisy
// that they fade in nearly every pair.
func TestHiddenSlowSegmentKeepsTrueBound(t *testing.T) {
	skipIfShort(t)
	p := problem(1, 1.31e-7, []float64{4.5, 0.6, 0.05, 30.7, 169.3}, 1, 7.63e6)
	const expectedRate, expectedLog10 = 0.1585, -240.01 // by quadrature; the latter at step 300
	for seed := range uint64(10) {
		o := fixed(4096, 300)
		o.Seed, o.Confidence = seed, 0.95
		r := must(gibbs.TV(t.Context(), p, o))
		if last := r.Curve[len(r.Curve)-1]; last.Log10UpperHigh < expectedLog10 || !coversRate(r.Rate, expectedRate) {
			t.Errorf("seed %d: log10_upper_high is %v, and the rate %+v", seed, last.Log10UpperHigh, *r.Rate)
		}
	}
}

func TestDistanceIsOrderedOrUnknown(t *testing.T) {
	few := fixed(200, 6)
	few.Seed, few.Confidence = 14, 0.95
	p := problem(2, 3, []float64{1, 2, 3}, 1)
	curve := must(gibbs.TV(t.Context(), p, few)).Curve
	if checkRowOrder(t, p, curve); curve[2].TV.Known() || !covers(curve[2], 8.1e-5) {
		t.Errorf("expected an unknown tv with an interval around 8.1e-5, got %+v", curve[2])
	}

	p = problem(2, 3, []float64{1e6, 0.1, 0.1, 1e6}, 1)
	r := must(gibbs.TV(t.Context(), p, options(1)))
	if checkRowOrder(t, p, r.Curve); !*r.PrecisionMet {
		t.Errorf("the precision is not met: %q", r.Notes)
	}

	p = problem(1e150, 1e150, []float64{1, 2, 3}, 1)
	if m := must(gibbs.TV(t.Context(), p, fixed(512, 5))).MixingTime; m.Estimate == nil || *m.Estimate != 1 {
		t.Errorf("expected a mixing time of 1 from the bound alone, got %+v", m)
	}

	skipIfShort(t)
	p = problem(1, 1, slices.Repeat([]float64{1}, 17), slices.Repeat([]float64{1}, 8)...)
	curve = must(gibbs.TV(t.Context(), p, fixed(2048, 60))).Curve
	if checkRowOrder(t, p, curve); math.Abs(float64(curve[0].TV)-0.718) > 0.05 {
		t.Errorf("the first row is %+v", curve[0])
	}
}
