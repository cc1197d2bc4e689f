package meeting

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/lockstep-mcmc/lockstep/engine"
)

func TestEachEndOfTheIntervalMissesRarelyEnough(t *testing.T) {
	for _, n := range []int64{1, 30, 1500, 10_000} {
		for _, p := range []float64{1e-4, 0.02, 0.105, 0.5, 0.97} {
			law, above, below := distuv.Binomial{N: float64(n), P: p}, 0.0, 0.0
			for count := range n + 1 {
				if chance := law.Prob(float64(count)); chance > 1e-9 {
					if low, high := Interval(count, n, 0.95); high < p {
						below += chance
					} else if low > p {
						above += chance
					}
				}
			}
			if max(above, below) > 0.025 || n == 10_000 && p > 0.1 && above+below < 0.04 {
				t.Errorf("n = %d, p = %g: misses %g above and %g below", n, p, above, below)
			}
		}
	}
}

// The limits for a Poisson count of 0 and 10 are those of Garwood's table.
func TestRareCountsAmongVeryManyPairs(t *testing.T) {
	for _, n := range []int64{999_999, 1e7, engine.MaxPairs} {
		_, none := Interval(0, n, 0.95)
		low, high := Interval(10, n, 0.95)
		for want, got := range map[float64]float64{3.6889: none, 4.7954: low, 18.3904: high} {
			if math.Abs(got*float64(n)-want) > 2e-4 {
				t.Errorf("%d pairs: %g; want %g", n, got*float64(n), want)
			}
		}
	}
}

func TestNoCasesAtAHighLevel(t *testing.T) {
	for _, n := range []int64{1, 50, 20_000, 1e9} {
		want := -math.Expm1(math.Log(5e-7) / float64(n))
		if low, high := Interval(0, n, 1-1e-6); low != 0 || math.Abs(high/want-1) > 1e-8 {
			t.Errorf("%d pairs: [%g, %g]; want [0, %g]", n, low, high, want)
		}
	}
}

func TestPairsReachThePrecisions(t *testing.T) {
	o := engine.Options{Epsilon: 1e-3, Confidence: 0.95, Precision: 0.01, Threads: 1}
	for _, c := range []struct{ relative, p, halfWidth float64 }{{0, 0.5, 0.01}, {0.02, 1e-3, 2e-5}} {
		o.RelativePrecision = c.relative
		pairs, err := Pairs(o)
		low, high := Interval(int64(c.p*float64(pairs)), pairs, 0.95)
		if share := (high - low) / 2 / c.halfWidth; err != nil || share > 1 || share < 0.99 {
			t.Errorf("%d pairs give [%g, %g]; error %v", pairs, low, high, err)
		}
	}
}

func TestBinnedTimesGiveBackTheirLaw(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		horizon := rapid.Int64Range(1, 1e9).Draw(t, "horizon")
		steps := FineSteps(horizon, []int64{rapid.Int64Range(1, horizon).Draw(t, "at")})
		var times []float64
		var want engine.Moments
		for _, time := range rapid.SliceOfN(rapid.Int64Range(0, horizon+1), 1, 30).Draw(t, "times") {
			times = append(times, float64(time))
			want.Merge(engine.Observe(float64(time)))
		}
		tally := engine.Tally{Columns: 2}
		NewBins(steps).Add(&tally, 1, times)
		tally.Row(0)[PairsColumn].Count = want.Count
		law := Read(tally, 1, 1, steps, true, 0.95)
		slices.Sort(times)
		for i, step := range law.Steps {
			if met, _ := slices.BinarySearch(times, float64(step+1)); law.Unmet[i] != int64(len(times)-met) {
				t.Fatalf("%d unmet at step %d", law.Unmet[i], step)
			}
		}
		if mean := law.Summary.Mean; mean.Known() != (slices.Max(times) <= float64(horizon)) || math.Abs(float64(mean)-want.Mean) > 1e-12*want.Mean {
			t.Fatalf("%+v; want mean %g", law.Summary, want.Mean)
		}
	})
}

func TestInterruptedPairsStayUnmet(t *testing.T) {
	met := func(count int64, t float64) engine.Moments { return engine.Moments{Count: count, Mean: t} }
	// One block of 10 pairs met by step 3; another stopped after step 1 with 8 unmet.
	tally := engine.Tally{Columns: 2, Cells: []engine.Moments{{Count: 20}, met(4, 1), {Count: 10}, met(5, 2), {Count: 10}, met(3, 3)}}
	law := Read(tally, 1, 1, []int64{1, 2, 3, 4}, false, 0.95)
	if !slices.Equal(law.Unmet, []int64{16, 11, 8}) || law.Summary.Unmet != 8 || law.Summary.Mean.Known() || law.Row(2).Upper != 0.4 {
		t.Errorf("%+v", law)
	}
	// Those 8 may have met at step 2, so they must not lift a lower end.
	for i, surely := range []int64{16, 3, 0} {
		if got, want := law.Row(i).UpperLow, Row(1, surely, 20, 0.95).UpperLow; got != want {
			t.Errorf("step %d: lower end %g; want %g", i+1, got, want)
		}
	}
}

// sumBinomialTail adds the probabilities from count outwards, in the given direction.
func sumBinomialTail(count, n int64, p float64, direction int64) (sum float64) {
	logProbability := float64(n-count) * math.Log1p(-p)
	for i := range count {
		logProbability += math.Log(float64(n-i) * p / float64(i+1))
	}
	for k, term := count, math.Exp(logProbability); term > 1e-12*sum; k += direction {
		if sum += term; direction > 0 {
			term *= float64(n-k) / float64(k+1) * p / (1 - p)
		} else {
			term *= float64(k) / float64(n-k+1) * (1 - p) / p
		}
	}
	return sum
}

func TestIntervalsAtExtremeLevelsHaveTheirTailProbability(t *testing.T) {
	for _, confidence := range []engine.Confidence{1 - 1e-12, 1 - 0x1p-53} {
		for _, c := range []struct{ count, n int64 }{{1, 30}, {12, 30}, {3, 1e5}, {2000, 5000}, {1500, 1e6}, {20_000, 3e6}, {7, 1e13}, {5000, 1e13}} {
			for _, histogramCount := range []int{1, 4950} {
				row, tail := worstRow(1, c.count, c.count, c.n, histogramCount, confidence), computeTail(confidence)
				lowRatio := sumBinomialTail(c.count, c.n, float64(row.UpperLow), 1) / (tail / float64(histogramCount))
				highRatio := sumBinomialTail(c.count, c.n, float64(row.UpperHigh), -1) / tail
				if !(math.Abs(lowRatio-1) < 0.01 && math.Abs(highRatio-1) < 0.01) {
					t.Errorf("%+v in %d histograms: the tails are %g and %g times %g", c, histogramCount, lowRatio, highRatio, tail)
				}
			}
		}
	}
}

func TestTooFinePrecisionIsNamed(t *testing.T) {
	for expected, o := range map[string]engine.Options{
		"precision 1e-300 needs more than the limit of 1e+13 pairs":                           {Precision: 1e-300},
		"at epsilon 0.01, relative-precision 1e-300 needs more than the limit of 1e+13 pairs": {Precision: 0.1, RelativePrecision: 1e-300},
	} {
		o.Epsilon, o.Confidence, o.Threads = 0.01, 0.95, 1
		if _, err := Pairs(o); err == nil || err.Error() != expected {
			t.Errorf("the error is %v; expected %q", err, expected)
		}
	}
}
