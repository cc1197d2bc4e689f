package couple

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/exact"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

func run(p gibbs.Problem, o Options) *Result {
	r, err := Run(context.Background(), p, o)
	must(err)
	return r
}

func text(r *Result) string {
	r.Run = engine.RunInfo{}
	data, err := json.Marshal(r)
	must(err)
	return string(data)
}

// The distance by quadrature ≤ the one-shot failure rate ≤ Lemma 8's bound, the
// distance ≤ the theorem, and the shot really taken fails at the reported rate.
func checkLadder(t rapid.TB, p gibbs.Problem) {
	const steps = 8
	o := options(steps, 2000)
	o.Shot = 3
	truth, err := exact.Solve(context.Background(), p, exact.Options{Epsilon: o.Epsilon, Steps: steps})
	if err != nil {
		t.Fatal(err)
	}
	r, theorem := run(p, o), design(p, o).Bound.Best
	for i, row := range r.Curve {
		tv := truth.Curve[i].TV - engine.Number(truth.Error)
		if tv > row.OneShotHigh || row.OneShotLow > row.RatioBoundHigh || math.Log10(float64(tv)) > theorem.Log10(float64(row.T)) {
			t.Errorf("the distance is %v at %+v", tv, row)
		}
		if i > 0 && (row.Excess > r.Curve[i-1].Excess || row.RatioBound > r.Curve[i-1].RatioBound) {
			t.Errorf("the ratio rises at %+v", row)
		}
	}
	if row := r.Curve[o.Shot-1]; r.Shot.Low > float64(row.OneShotHigh) || r.Shot.High < float64(row.OneShotLow) {
		t.Errorf("the shot gave %+v at %+v", r.Shot, row)
	}
}

var ladderProblems = rapid.Custom(func(t *rapid.T) gibbs.Problem { return drawProblem(t, 30, 1, 10) })

func TestLadder(t *testing.T) {
	if testing.Short() {
		checkLadder(t, depth3)
		return
	}
	checkLadder(t, depth4)
	for seed := range 6 { // quadrature is dear; the long test takes many more
		checkLadder(t, ladderProblems.Example(seed))
	}
}

// With x = b at depth 3, the rates of u and w at step 1 stand in the fixed ratio
// ρ = (w + x)/(u + x). For shape 2 the distance between such gammas is elementary.
func TestFirstShotAgainstClosedForm(t *testing.T) {
	p := gibbs.Problem{X: 1, B: 1, A: []float64{1, 1, 1, 1}, Start: []float64{1}, Versus: []float64{5}}
	const rho = 3.0
	crossing := 2 * math.Log(rho) / (rho - 1)
	survival := func(y float64) float64 { return (1 + y) * math.Exp(-y) }
	want := survival(crossing) - survival(rho*crossing)
	r := run(p, options(1, 200_000))
	row := r.Curve[0]
	if float64(row.OneShotLow) > want || want > float64(row.OneShotHigh) || r.Shot.Low > want || want > r.Shot.High {
		t.Errorf("want %v: %+v, %+v", want, row, r.Shot)
	}
	if math.Abs(float64(row.Excess)-(rho-1)) > 1e-12 || math.Abs(float64(row.RatioBound)-(1-1.0/25)) > 1e-12 {
		t.Errorf("%+v", row)
	}
}

func TestIntervalsCover(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a large run for the truth")
	}
	checkCoverage(t, depth4, 20, 500)
}

// checkCoverage takes a run of many more pairs for the truth.
func checkCoverage(t *testing.T, p gibbs.Problem, steps int, pairs int64) {
	const seeds = 300
	truth := run(p, options(int64(steps), 500*pairs)).Curve
	covered := map[[2]int]int{}
	for seed := range uint64(seeds) {
		o := options(int64(steps), pairs)
		o.Seed, o.Confidence = 2+seed, 0.95
		for i, row := range run(p, o).Curve {
			for kind, c := range [][3]engine.Number{
				{row.ExcessLow, truth[i].Excess, row.ExcessHigh}, {row.RatioBoundLow, truth[i].RatioBound, row.RatioBoundHigh},
				{row.OneShotLow, truth[i].OneShot, row.OneShotHigh}, {row.BelowEtaLow, truth[i].BelowEta, row.BelowEtaHigh},
			} {
				if !c[1].Known() || slices.IsSorted(c[:]) {
					covered[[2]int{i, kind}]++
				}
			}
		}
	}
	for cell := range steps * 4 {
		if count := covered[[2]int{cell / 4, cell % 4}]; count < 0.9*seeds {
			t.Errorf("%v, step %d, mean %d: covered %d times in %d", p, cell/4+1, cell%4, count, seeds)
		}
	}
}

func TestShareBelowEtaAgreesWithThePaths(t *testing.T) {
	o := options(4, 4000)
	o.Paths = 1000
	p := versus(depth4, 1e-6, 1e-6)
	r := run(p, o)
	below := 0.0
	for _, point := range r.Paths {
		if point.T > 0 && float64(point.J) <= r.Eta {
			below++
		}
	}
	far := run(versus(depth4, 1e-3, 1e-3), options(20, 4000)).Curve
	if share := below / 4000; math.Abs(share-float64(r.Curve[3].BelowEta)) > 0.02 || far[0].BelowEta > 0.01 || far[19].BelowEta < 0.5 {
		t.Errorf("the paths give %v against %+v; from far off, %+v and %+v", share, r.Curve[3], far[0], far[19])
	}
}

func TestDefaultHorizonReachesEpsilon(t *testing.T) {
	r := run(depth4, options(0, 4000))
	if last := r.Curve[len(r.Curve)-1]; r.ByRatio == nil || *r.ByRatio != last.T || *r.ByOneShot < 27 || *r.ByOneShot > last.T {
		t.Errorf("%s", text(r))
	}
}

func TestFarRowsKeepATrueBound(t *testing.T) {
	o := options(3000, 64)
	o.Paths = 1
	r := run(depth4, o)
	last := r.Curve[len(r.Curve)-1]
	if last.Excess.Known() || last.OneShot.Known() || !(last.ExcessHigh > 0 && last.OneShotHigh > 0) || len(r.Notes) != 3 {
		t.Errorf("%+v, %q", last, r.Notes)
	}
	if end := r.Paths[3000]; end.Excess.Known() || end.T != 3000 {
		t.Errorf("%+v", end)
	}
}

func TestHeavyTailsGetAnExactUpperEnd(t *testing.T) {
	p := depth3
	p.A = []float64{0.8, 1, 1, 0.8}
	o := options(2, 1000)
	if r := run(p, o); float64(r.Curve[1].ExcessHigh) != design(p, o).Bound.R0-1 || !strings.Contains(r.Notes[0], "heavy tail") {
		t.Errorf("%s", text(r))
	}
}

func TestEqualStartsNeverPart(t *testing.T) {
	r := run(versus(depth4, 1, 1), options(0, 10))
	if row := r.Curve[0]; row.ExcessHigh != 0 || row.OneShotHigh != 0 || r.Shot.Failures != 0 || *r.ByRatio != 1 {
		t.Errorf("%s", text(r))
	}
}

func TestResultDependsOnlyOnSeedAndInput(t *testing.T) {
	o := options(12, 1001+blockPairs)
	o.Paths = 2
	want := text(run(depth4, o))
	for _, kernel := range kernels.Available() {
		for _, threads := range []int{2, 3, 16} {
			o.Kernel, o.Threads = kernel.Name, threads
			if text(run(depth4, o)) != want {
				t.Errorf("kernel %s on %d threads differs", kernel.Name, threads)
			}
		}
	}
}

func TestDesignAndBlocksCanBeStored(t *testing.T) {
	for _, p := range []gibbs.Problem{depth3, depth4} {
		original := design(p, options(120, 21))
		var stored bytes.Buffer
		var loaded Design
		must(gob.NewEncoder(&stored).Encode(original))
		must(gob.NewDecoder(&stored).Decode(&loaded))

		whole, resumed := original.Simulation(kernels.Best()).NewBlock(), loaded.Simulation(kernels.Best()).NewBlock()
		must(errors.Join(whole.Start(0), resumed.Start(0)))
		for ranges := 0; !whole.Done(); ranges++ {
			if ranges%10 == 0 {
				saved, err := resumed.MarshalBinary()
				resumed = loaded.Simulation(kernels.Best()).NewBlock()
				must(errors.Join(err, resumed.UnmarshalBinary(saved)))
			}
			_, wholeErr := whole.Advance()
			_, resumedErr := resumed.Advance()
			must(errors.Join(wholeErr, resumedErr))
		}
		if !reflect.DeepEqual(whole.Tally(), resumed.Tally()) {
			t.Errorf("depth %d: a restored block differs", p.Depth())
		}
	}
}

func TestCancelledRunIsIncomplete(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r, err := Run(ctx, depth4, options(0, 0)); err != nil || r.Complete || r.Shot != nil {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestRefusals(t *testing.T) {
	for want, change := range map[string]func(*gibbs.Problem, *Options){
		"depths 3 and 4": func(p *gibbs.Problem, _ *Options) { p.A, p.Start = []float64{1, 2, 3}, []float64{1} },
		"a1 + a4 > 1":    func(p *gibbs.Problem, _ *Options) { p.A = []float64{0.5, 2, 3, 0.5, 5} },
		"x is 1e-200":    func(p *gibbs.Problem, _ *Options) { p.X = 1e-200 },
		"b is NaN":       func(p *gibbs.Problem, _ *Options) { p.B = math.NaN() },
		"shot is 11":     func(_ *gibbs.Problem, o *Options) { o.Shot = 11 },
		"paths is -1":    func(_ *gibbs.Problem, o *Options) { o.Paths = -1 },
		"their product":  func(_ *gibbs.Problem, o *Options) { o.Paths, o.Steps = 1, 1e9 },
		"epsilon is 0":   func(_ *gibbs.Problem, o *Options) { o.Epsilon = 0 },
	} {
		p, o := depth4, options(10, 10)
		change(&p, &o)
		_, err := Run(t.Context(), p, o)
		if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func BenchmarkPairStep(b *testing.B) {
	const steps, pairs = 40, 20_000
	for b.Loop() {
		run(versus(depth4, 10, 0.1), options(steps, pairs))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*steps*pairs), "ns/pair-step")
}
