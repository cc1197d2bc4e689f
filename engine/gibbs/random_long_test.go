//go:build long

package gibbs_test

import (
	"errors"
	"flag"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/exact"
	"github.com/lockstep-mcmc/lockstep/engine/input"
)

var chainCount = flag.Int("chains", 216, "chains that TestLongRandomChains draws")

// drawProblem has a depth of 2 to 4, shapes from 0.05 to 500, and x, b and starts over six decades.
func drawProblem(index int) gibbs.Problem {
	source := rand.New(rand.NewPCG(uint64(index), 11))
	drawLogUniform := func(count int, low, high float64) (values []float64) {
		for range count {
			values = append(values, low*math.Pow(high/low, source.Float64()))
		}
		return values
	}
	depth, scales := 2+index%3, drawLogUniform(2, 1e-3, 1e3)
	p := problem(scales[0], scales[1], drawLogUniform(depth+1, 0.05, 500), drawLogUniform(depth/2, 1e-3, 1e3)...)
	if source.IntN(3) == 0 {
		p.Versus = drawLogUniform(depth/2, 1e-3, 1e3)
	}
	return p
}

// chainRecord counts the outcomes of one chain's runs.
type chainRecord struct {
	runCount, reliableCount int
	falseBounds             map[int64]int // by step
	rates                   hits
}

// recordRuns runs the seeds from first to end − 1. One in eight chooses its own pairs.
func recordRuns(t *testing.T, p gibbs.Problem, truth *exact.Result, first, end uint64) chainRecord {
	record := chainRecord{falseBounds: map[int64]int{}}
	for seed := first; seed < end; seed++ {
		o := coarseOptions(seed)
		if o.Threads = 1; seed%8 > 0 {
			o.Pairs = 4096
		}
		r := must(gibbs.TV(t.Context(), p, o))
		checkRowOrder(t, p, r.Curve)
		for _, step := range listFalseBounds(r.Curve, truth) {
			record.falseBounds[step]++
		}
		if record.runCount++; r.TailReliable {
			record.reliableCount++
		}
		if r.Rate != nil && truth.Rate != nil {
			if record.rates.tried++; coversRate(r.Rate, truth.Rate.Value) {
				record.rates.covered++
			}
		}
	}
	return record
}

// checkWorstRow tests a chain's worst row again on new seeds. Among thousands of rows a
// few always look bad, and only a second sample tells those from false bounds.
func checkWorstRow(t *testing.T, p gibbs.Problem, truth *exact.Result, record chainRecord, firstSeed uint64) {
	const suspectCount, seedCount, significance = 3, 300, 0.001
	var worst int64
	for _, step := range slices.Sorted(maps.Keys(record.falseBounds)) {
		if record.falseBounds[step] > record.falseBounds[worst] {
			worst = step
		}
	}
	if record.falseBounds[worst] < suspectCount {
		return
	}
	missCount := recordRuns(t, p, truth, firstSeed, firstSeed+seedCount).falseBounds[worst]
	t.Logf("%.3g, step %d: upper_high misses in %d of %d seeds, and then in %d of %d",
		p, worst, record.falseBounds[worst], record.runCount, missCount, seedCount)
	if (distuv.Binomial{N: seedCount, P: 0.025}).Survival(float64(missCount-1)) < significance {
		t.Error("that is significantly more than 2.5%")
	}
}

func TestLongRandomChains(t *testing.T) {
	const seedCount = 40
	var (
		mutex   sync.Mutex
		records []chainRecord
	)
	t.Run("chain", func(t *testing.T) {
		for index := range *chainCount {
			t.Run(strconv.Itoa(index), func(t *testing.T) {
				t.Parallel()
				p, firstSeed := drawProblem(index), uint64(1000*index)
				truth, err := exact.Solve(t.Context(), p, exact.Options{Epsilon: 1e-5, Steps: coarseOptions(0).Steps})
				if _, isRejected := errors.AsType[*input.Error](err); isRejected {
					t.Skipf("%.3g: %v", p, err)
				}
				record := recordRuns(t, p, must(truth, err), firstSeed, firstSeed+seedCount)
				checkWorstRow(t, p, truth, record, firstSeed+seedCount)
				mutex.Lock()
				defer mutex.Unlock()
				records = append(records, record)
			})
		}
	})

	total, chainsWithRate, worstRowCount := chainRecord{falseBounds: map[int64]int{}}, 0, 0
	for _, record := range records {
		total.runCount, total.reliableCount = total.runCount+record.runCount, total.reliableCount+record.reliableCount
		total.rates = hits{covered: total.rates.covered + record.rates.covered, tried: total.rates.tried + record.rates.tried}
		for step, count := range record.falseBounds {
			total.falseBounds[step] += count
			worstRowCount = max(worstRowCount, total.falseBounds[step])
		}
		if record.rates.tried == record.runCount {
			chainsWithRate++
		}
	}
	t.Logf("%d chains, %d runs, %d with a reliable tail; upper_high misses in at most %d runs in a row; %d of %d rates cover; %d chains always have one",
		len(records), total.runCount, total.reliableCount, worstRowCount, total.rates.covered, total.rates.tried, chainsWithRate)
	if 13*len(records) < 12**chainCount || 40*worstRowCount > total.runCount || total.rates.share() < 0.94 || 2*chainsWithRate < len(records) {
		t.Error("expected quadrature for 12 chains in 13, at most 2.5% of misses in a row, 94% of rates to cover, and a rate for half the chains")
	}
}

func TestLongSmallShapesKeepTrueBound(t *testing.T) { checkSmallShapes(t, 40, 1, coarseOptions) }

// The bound of a deep chain stays near 1 while its distance falls by less than the rows' noise.
func TestLongDeepChainsAreOrdered(t *testing.T) {
	for _, c := range []struct {
		depth                     int
		shape, epsilon, precision float64
		steps                     int64
		rate                      float64
	}{{16, 1, 0.01, 0.01, 0, 0.9743}, {256, 3, 0.25, 0.05, 2500, 0.99987}} {
		o := engine.Options{
			Seed: 1, Epsilon: c.epsilon, Confidence: 0.95, Steps: c.steps,
			Precision: c.precision, RelativePrecision: 0.1, TailPairs: 4096, Threads: options(1).Threads,
		}
		p := problem(1, 1, slices.Repeat([]float64{c.shape}, c.depth+1), slices.Repeat([]float64{1}, c.depth/2)...)
		r := must(gibbs.TV(t.Context(), p, o))
		if checkRowOrder(t, p, r.Curve); r.Rate != nil && !coversRate(r.Rate, c.rate) {
			t.Errorf("depth %d: the rate is %+v, expected %v", c.depth, *r.Rate, c.rate)
		}
		for _, row := range r.Curve {
			if row.T >= *r.MixingTime.High && float64(row.TV) > c.epsilon {
				t.Errorf("depth %d: mixing_time.high is %d, before the row %+v", c.depth, *r.MixingTime.High, row)
			}
		}
	}
}

// The means of these chains' eight populations are strongly skewed. In no resampled
// row may an upper end miss in over 2.5% of seeds.
func TestLongSkewedPopulationsKeepUpperEndsTrue(t *testing.T) {
	const seedCount, lastIndependentStep, steps = 1000, 17, 138
	for _, p := range []gibbs.Problem{
		problem(30.6, 0.025, []float64{0.499, 0.637, 2.03, 4.57}, 18.2),
		problem(0.265, 0.0159, []float64{0.26, 0.493, 54.8}, 0.0321),
	} {
		truth := must(exact.Solve(t.Context(), p, exact.Options{Epsilon: 1e-5, Steps: steps}))
		distanceMisses, boundMisses := make([]int, steps+1), make([]int, steps+1)
		for seed := range uint64(seedCount) {
			o := fixed(4096, steps)
			o.Seed, o.Confidence = seed, 0.95
			curve := must(gibbs.TV(t.Context(), p, o)).Curve
			for _, step := range listFalseBounds(curve, truth) {
				boundMisses[step]++
			}
			for i, row := range curve[:100] {
				if row.T > lastIndependentStep && row.TVHigh < truth.Curve[i].TV {
					distanceMisses[row.T]++
				}
			}
		}
		distance, bound := slices.Max(distanceMisses), slices.Max(boundMisses)
		if t.Logf("%.3g: the worst rows miss in %d seeds for tv_high, and %d for upper_high", p, distance, bound); max(distance, bound) > seedCount/40 {
			t.Fail()
		}
	}
}
