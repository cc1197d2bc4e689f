package coupling_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/coupling"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

func covers(low, high engine.Number, truth float64) bool {
	return float64(low) <= truth && truth <= float64(high)
}

// coverage counts the intervals that hold the truth.
type coverage struct{ hits, trials float64 }

func (c *coverage) add(low, high engine.Number, truth float64) {
	if c.trials++; covers(low, high, truth) {
		c.hits++
	}
}

func (c coverage) check(t *testing.T, what string) {
	t.Helper()
	share := c.hits / c.trials
	if t.Logf("%s: coverage %.3f", what, share); share < 0.95-3*math.Sqrt(0.95*0.05/c.trials) {
		t.Errorf("%s: 95%% intervals cover in %.3f of %v runs", what, share, c.trials)
	}
}

func TestMixingTimeOfStationaryStartMayBeZero(t *testing.T) {
	draw := func(r *coupling.Rand, x *int) { *x = r.IntN(3) }
	chain := coupling.Chain[int]{Start: draw, Step: draw, Couple: func(r *coupling.Rand, x, y *int) bool {
		draw(r, x)
		*y = *x
		return true
	}}
	if low := *run(t, chain, options(1, 100)).MixingTime.Low; low != 0 {
		t.Errorf("mixing_time.low is %d; the mixing time is 0", low)
	}
}

func TestIntervalsCoverTheExactBoundAndMean(t *testing.T) {
	runs := uint64(100)
	if testing.Short() {
		runs = 5
	}
	checkCoverage(t, runs, 100)
}

func checkCoverage(t *testing.T, runs uint64, pairs int64) {
	at, mean := []int64{0, 1, 5, 10, 20, 30, 45}, slow.mean()
	for name, lag := range map[string]*int64{"lag 1": new(int64(1)), "lag 7": new(int64(7)), "chosen lag": nil} {
		t.Run(name, func(t *testing.T) {
			exact, rows, means := map[int64][]float64{}, make([]coverage, len(at)), coverage{}
			for seed := range runs {
				o := options(seed, pairs)
				if o.Lag, o.Steps = lag, 45; lag != nil {
					o.BurnIn, o.Length = new(int64(10)), new(int64(20))
				}
				result := run(t, slow.chain(), o)
				if exact[result.Lag] == nil {
					exact[result.Lag] = slow.bounds(result.Lag)
				}
				for i, step := range at {
					bound := result.LagBound[step]
					rows[i].add(bound.Low, bound.High, exact[result.Lag][step])
				}
				means.add(result.Means[0].Low, result.Means[0].High, mean)
			}
			for i, row := range rows {
				row.check(t, fmt.Sprint("bound at step ", at[i]))
			}
			means.check(t, "mean")
		})
	}
}

// Whatever the schedule, the curve estimates the exact bound, which the distance
// never exceeds, and the mean has no bias.
func TestAnyScheduleOnAnyMatrix(t *testing.T) {
	if testing.Short() {
		t.Skip("needs many pairs")
	}
	rapid.Check(t, func(rt *rapid.T) {
		m := make(matrix, rapid.IntRange(2, 4).Draw(rt, "states"))
		for i := range m {
			m[i] = rapid.SliceOfN(rapid.Float64Range(0.1, 1), len(m), len(m)).Draw(rt, "row")
			m[i][i]++
			floats.Scale(1/floats.Sum(m[i]), m[i])
		}
		o := options(rapid.Uint64().Draw(rt, "seed"), 1000)
		o.Confidence, o.Steps = 1-1e-9, 6
		o.Lag = new(rapid.Int64Range(1, 5).Draw(rt, "lag"))
		o.BurnIn = new(rapid.Int64Range(0, 3).Draw(rt, "burn-in"))
		o.Length = new(rapid.Int64Range(1, 8).Draw(rt, "length"))
		result, exact, stationary := run(t, m.chain(), o), m.bounds(*o.Lag), m.law(settled)
		for _, row := range result.Curve {
			distance := halfDistance(m.law(row.T), stationary)
			if !covers(row.UpperLow, row.UpperHigh, min(1, exact[row.T])) || !covers(row.TVLow, row.TVHigh, distance) {
				rt.Fatalf("%+v: the bound is %v and the distance %v", row, exact[row.T], distance)
			}
		}
		if mean := result.Means[0]; !covers(mean.Low, mean.High, m.mean()) {
			rt.Fatalf("%+v: the mean is %v", mean, m.mean())
		}
	})
}

// The plain average over these windows is off by at least 30 standard errors.
func TestMeansLoseTheBiasOfAFarStart(t *testing.T) {
	for _, s := range [][3]int64{{1, 0, 1}, {1, 2, 6}, {3, 0, 7}, {4, 1, 2}, {12, 3, 5}} {
		o := options(1, 20_000)
		o.Confidence, o.Lag, o.BurnIn, o.Length = 0.9999, &s[0], &s[1], &s[2]
		for i, mean := range run(t, autoregression{0.7, 5}.chain(), o).Means {
			if !covers(mean.Low, mean.High, float64(i)) || mean.SE > 0.15 {
				t.Errorf("lag, burn-in and length %v: %+v", s, mean)
			}
		}
	}
}

func TestTheChosenLagGivesATightBound(t *testing.T) {
	if testing.Short() {
		t.Skip("needs many pairs")
	}
	ar := autoregression{0.9, 10}
	for name, chain := range map[string]coupling.Chain[float64]{"single": ar.chain(), "batched": ar.batched()} {
		chain.Names, chain.Observe = nil, nil
		o := options(2, 0)
		o.Precision, o.Confidence = 0.01, 0.9999
		result := run(t, chain, o)
		for _, row := range result.Curve {
			if exact := ar.distance(row.T); float64(row.UpperHigh) < exact-1e-6 || float64(row.Upper) > exact+0.03 {
				t.Errorf("%s: the distance is %v at %+v", name, exact, row)
			}
		}
		if by := result.MixingTime.ByCoupling; by == nil || ar.distance(*by) > 0.01 || ar.distance(*by-15) < 0.01 {
			t.Errorf("%s: by_coupling is %v", name, by)
		}
		if !result.Complete || !*result.PrecisionMet || len(result.Notes) > 0 || !strings.Contains(result.Bounds, "stationary") {
			t.Errorf("%s: %+v", name, result)
		}
	}
}

// At short lags nearly all pairs of the first chain meet at once, and so do those
// of the second at even lags. Both take hundreds of steps to mix.
func TestTheLagSeesThroughEarlyMeetings(t *testing.T) {
	for _, m := range []matrix{{{0.998, 0.002}, {0.002, 0.998}}, {{0.002, 0.998}, {0.998, 0.002}}} {
		chain := m.chain()
		chain.Names, chain.Observe = nil, nil
		o := options(3, 500)
		o.Confidence = 0.9999
		for _, row := range run(t, chain, o).Curve {
			if exact := math.Pow(0.996, float64(row.T)) / 2; float64(row.UpperHigh) < exact {
				t.Fatalf("%v: the distance is %v at %+v", m, exact, row)
			}
		}
	}
}

func TestTooFewPairsForEpsilon(t *testing.T) {
	o := options(4, 100)
	result := run(t, slow.chain(), o)
	last := result.Curve[len(result.Curve)-1]
	if result.MixingTime.ByCoupling != nil || last.Upper != 0 || last.UpperHigh < 0.036 || !noted(result, "at least 369") {
		t.Errorf("%+v", result)
	}
}

func noted(result *coupling.Result, words string) bool {
	return strings.Contains(strings.Join(result.Notes, "\n"), words)
}

func TestMeansOfAnyScale(t *testing.T) {
	chain, scales := autoregression{0.5, 1}.chain(), []float64{1, 1e-250, 1e250}
	chain.Names = []string{"plain", "tiny", "huge", "shifted", "rare"}
	chain.Observe = func(x *float64, values []float64) {
		for i, scale := range scales {
			values[i] = *x * scale
		}
		if values[3] = *x + 1e9; *x > 5.5 {
			values[4] = 1
		}
	}
	means := run(t, chain, options(5, 500)).Means
	for i, scale := range append(scales, 1) {
		if ratio := float64((means[i].High-means[i].Low)/(means[0].High-means[0].Low)) / scale; !(math.Abs(ratio-1) < 1e-3) {
			t.Errorf("%+v has %v times the width of %+v", means[i], ratio, means[0])
		}
	}
	if rare := means[4]; rare.Value != 0 || !covers(rare.Low, rare.High, 1.9e-8) {
		t.Errorf("an event that was never seen is not impossible: %+v", rare)
	}
}

// The chain's second eigenvalue is 0.75, while its independent copies meet more slowly.
func TestTheCouplingsDecayIsNotCalledTheRate(t *testing.T) {
	const stateCount = 8
	m := make(matrix, stateCount)
	for from := range m {
		m[from] = slices.Repeat([]float64{0.25 / stateCount}, stateCount)
		m[from][from] += 0.75
	}
	chain := m.chain()
	chain.Names, chain.Observe = nil, nil
	chain.Couple = func(r *coupling.Rand, x, y *int) bool {
		wasEqual := *x == *y
		if *x, *y = r.Categorical(m[*x]), r.Categorical(m[*y]); wasEqual {
			*y = *x
		}
		return *x == *y
	}
	// Distinct copies meet with probability (1 − 0.75²)/stateCount per step.
	const expectedDecay = 1 - (1-0.75*0.75)/stateCount
	result := run(t, chain, options(1, 3000))
	if decay := result.UpperDecay; result.Rate != nil || decay.Low > expectedDecay || decay.High < expectedDecay || decay.Low < 0.8 {
		t.Errorf("the rate is %v and upper_decay %+v; expected none and %v", result.Rate, decay, expectedDecay)
	}
}

func TestLagBoundExceedsOneAndStartsAtStepZero(t *testing.T) {
	o := options(1, 0)
	o.Lag, o.Precision = new(int64(1)), 0.02
	result, exact := run(t, slow.chain(), o), slow.bounds(1)
	if len(result.LagBound) != len(result.Curve)+1 {
		t.Fatalf("%d bounds for %d rows", len(result.LagBound), len(result.Curve))
	}
	for i, bound := range result.LagBound[:3] {
		if bound.T != int64(i) || math.Abs(float64(bound.Value)-exact[i]) > 4*float64(bound.SE) || i > 0 && result.Curve[i-1].Upper != min(bound.Value, 1) {
			t.Errorf("the bound is %+v; expected %v at step %d", bound, exact[i], i)
		}
	}
	if result.LagBound[0].Low <= 1 || *result.PrecisionMet || !noted(result, "precision 0.02 is not met") {
		t.Errorf("step 0 has %+v, and the notes are %q", result.LagBound[0], result.Notes)
	}
}

func TestIntervalsWidenUpToTheHighestConfidence(t *testing.T) {
	previous := coupling.Bound{Low: engine.Number(math.Inf(1))}
	for _, tail := range []float64{1e-3, 1e-12, 1e-15, 0x1p-53} {
		o := options(1, 200)
		o.Lag, o.Confidence = new(int64(1)), 1-tail
		bound := run(t, slow.chain(), o).LagBound[1]
		if !(bound.Low < previous.Low && bound.High > previous.High && bound.High < 10) {
			t.Errorf("at 1 − %g the bound is %+v, after %+v", tail, bound, previous)
		}
		previous = bound
	}
}
