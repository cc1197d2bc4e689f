package exact

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
)

// walk steps up or down with the given chances, to the state that wrap gives.
func walk(t *testing.T, n int, up, down float64, wrap func(int) int) *matrix.Matrix {
	t.Helper()
	var entries []matrix.Entry
	for from := range n {
		for step, chance := range []float64{down, 1 - up - down, up} {
			entries = append(entries, matrix.Entry{From: int32(from), To: int32(wrap(from + step - 1)), Chance: chance})
		}
	}
	m, err := matrix.New(n, entries, nil)
	check(t, err)
	return m
}

func cycle(t *testing.T, n int, up, down float64) *matrix.Matrix {
	t.Helper()
	return walk(t, n, up, down, func(i int) int { return (i + n) % n })
}

func TestRandomMatricesObeyTheTheory(t *testing.T) {
	const steps, slack = 40, 1e-12
	rapid.Check(t, func(rt *rapid.T) {
		n := rapid.IntRange(1, 11).Draw(rt, "states")
		rows, p := make([][]float64, n), mat.NewDense(n, n, nil)
		for from := range rows {
			rows[from] = rapid.SliceOfN(rapid.SampledFrom([]float64{0, 0, 0, 0.01, 1, 3, 50}), n, n).Draw(rt, "weights")
			rows[from][max(from-1, 0)]++
			floats.Scale(1/floats.Sum(rows[from]), rows[from])
			p.SetRow(from, rows[from])
		}
		m, err := matrix.FromRows(rows, nil)
		check(rt, err)
		r, err := Matrix(t.Context(), m, nil, Options{Epsilon: 1e-3, Steps: steps})
		check(rt, err)

		var power mat.Dense
		for i, row := range r.Curve {
			power.Pow(p, i+1)
			var delta, d float64
			for x := range n {
				delta = max(delta, floats.Distance(power.RawRowView(x), r.Stationary, 1)/2)
				for y := range x {
					d = max(d, floats.Distance(power.RawRowView(x), power.RawRowView(y), 1)/2)
				}
			}
			tv, diameter, tau := float64(row.TV), float64(*row.D), r.MixingTime.TauMix
			for claim, holds := range map[string]bool{
				"plain powers agree":    math.Abs(tv-delta) < slack && math.Abs(diameter-d) < slack,
				"Δ ≤ D ≤ 2Δ":            tv <= diameter+slack && diameter <= 2*tv+slack,
				"Δ never rises":         i == 0 || row.TV <= r.Curve[i-1].TV+slack,
				"D(s+t) ≤ D(s)·D(t)":    i == 0 || *row.D <= *r.Curve[i/3].D**r.Curve[i-1-i/3].D+slack,
				"Δ ≤ exp(−⌊t/τ_mix⌋)":   tau == nil || *tau == 0 || tv <= math.Exp(-float64(row.T / *tau))+slack,
				"τ_mix is the crossing": (tau != nil && row.T >= *tau) == (tv <= 1/(2*math.E)),
				"|λ₂|ᵗ ≤ D":             r.Rate == nil || math.Pow(max(r.Rate.Value-1e-4, 0), float64(row.T)) <= diameter+slack,
			} {
				if !holds {
					rt.Fatalf("step %d: not so that %s: Δ = %g, D = %g", row.T, claim, tv, diameter)
				}
			}
		}
		if len(r.Curve) != steps {
			rt.Fatalf("%d rows", len(r.Curve))
		}
	})
}

func TestTwoStatesMatchTheClosedForm(t *testing.T) {
	for _, c := range []struct{ a, b float64 }{{0.1, 0.3}, {0.9, 0.8}, {1e-7, 3e-7}} {
		m, err := matrix.FromRows([][]float64{{1 - c.a, c.a}, {c.b, 1 - c.b}}, nil)
		check(t, err)
		r, err := Matrix(t.Context(), m, nil, Options{Epsilon: 1e-5, At: []int64{1e9}})
		check(t, err)
		value, worst := 1-c.a-c.b, max(c.a, c.b)/(c.a+c.b)
		logModulus := math.Log1p(-min(c.a+c.b, 2-c.a-c.b))
		for _, row := range r.Curve {
			expected := math.Log10(worst) + float64(row.T)*logModulus/math.Ln10
			if actual := float64(row.Log10TV); !matchesDigits(actual, newBig(expected)) || math.Abs(actual-expected) > 1e-12*(1-expected) {
				t.Fatalf("%v: %+v; expected log10 %g", c, row, expected)
			}
		}
		if want := int64(math.Ceil(math.Log(1e-5/worst) / logModulus)); *r.MixingTime.Estimate != want {
			t.Errorf("%v: mixing time %d; want %d", c, *r.MixingTime.Estimate, want)
		}
		if math.Abs(r.SecondEigenvalue.Real-value) > 1e-14 || math.Abs(r.Stationary[0]-c.b/(c.a+c.b)) > 1e-15 {
			t.Errorf("%v: eigenvalue %+v, stationary law %v", c, r.SecondEigenvalue, r.Stationary)
		}
	}
}

func TestAChainThatMixesInOneStep(t *testing.T) {
	row := []float64{0.1, 0.2, 0.7}
	m, err := matrix.FromRows([][]float64{row, row, row}, nil)
	check(t, err)
	r, err := Matrix(t.Context(), m, nil, Options{Epsilon: 1e-5, Steps: 3})
	check(t, err)
	if *r.MixingTime.Estimate != 1 || r.Curve[0].TV != 0 || *r.Curve[2].D != 0 || r.Rate.Value > 1e-15 {
		t.Errorf("%+v", r)
	}
}

func TestSecondEigenvaluesOfWalks(t *testing.T) {
	sizes := []int{7, maxSmallStates + 3}
	if testing.Short() {
		sizes = sizes[:1]
	}
	for _, n := range sizes {
		turn := cmplx.Rect(1, 2*math.Pi/float64(n))
		for m, want := range map[*matrix.Matrix]complex128{
			cycle(t, n, 0.25, 0.25): complex((1+real(turn))/2, 0),
			cycle(t, n, 0.4, 0.1):   0.5 + 0.4*turn + 0.1/turn,
			walk(t, n, 0.4, 0.1, func(i int) int { return min(max(i, 0), n-1) }): complex(0.5+0.4*math.Cos(math.Pi/float64(n)), 0),
		} {
			r, err := Matrix(t.Context(), m, nil, Options{Epsilon: 0.01})
			check(t, err)
			if got := r.SecondEigenvalue; cmplx.Abs(complex(got.Real, got.Imaginary)-want) > 1e-10 {
				t.Errorf("%d states: %+v; want %v", n, got, want)
			}
			// The crossing is found between the rows; one step earlier it is not reached.
			before, err := Matrix(t.Context(), m, nil, Options{Epsilon: 0.01, Steps: *r.MixingTime.Estimate - 1})
			check(t, err)
			if before.MixingTime.Estimate != nil || r.Curve[len(r.Curve)-1].TV > 0.01 {
				t.Errorf("%d states: the mixing time is not %d", n, *r.MixingTime.Estimate)
			}
		}
	}
}

// The sizes straddle those at which single steps replace products. The second chain's
// slowest starts are not its farthest at first, which misleads the search for a crossing.
func TestLargerChainsMatchPlainSteps(t *testing.T) {
	sizes := []int{45, 400}
	if testing.Short() {
		sizes = sizes[:1]
	}
	for _, n := range sizes {
		source := rand.New(rand.NewPCG(1, 2))
		for _, m := range []*matrix.Matrix{
			walk(t, n, 0.5, 0.2, func(i int) int { return (i + n + source.IntN(2)*source.IntN(n/4)) % n }),
			walk(t, n, 0.95, 0, func(i int) int { return min(max(i, 0), n-1) }),
		} {
			for _, starts := range [][]int{nil, {n / 2, 1}} {
				r, err := Matrix(t.Context(), m, starts, Options{Epsilon: 1e-4})
				check(t, err)
				checkAgainstPlainSteps(t, m, starts, r)
			}
		}
	}
}

func checkAgainstPlainSteps(t *testing.T, m *matrix.Matrix, starts []int, r *Result) {
	t.Helper()
	n := m.States()
	now, next := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
	for x := range n {
		now.Set(x, x, 1)
	}
	apart := func(x int, law []float64) float64 { return floats.Distance(now.RawRowView(x), law, 1) / 2 }
	for step, rows := int64(1), r.Curve; len(rows) > 0; step++ {
		next.Zero()
		for x := range n {
			targets, chances := m.Row(x)
			for i, y := range targets {
				floats.AddScaled(next.RawRowView(x), chances[i], now.RawRowView(int(y)))
			}
		}
		now, next = next, now
		tauMix, estimate := *r.MixingTime.TauMix, *r.MixingTime.Estimate
		if step != rows[0].T && step != tauMix-1 && step != estimate-1 {
			continue
		}
		var tv, d float64
		for x := range n {
			tv = max(tv, apart(x, r.Stationary))
		}
		if starts != nil {
			tv = apart(starts[0], now.RawRowView(starts[1]))
		}
		if (tv <= 1/(2*math.E)) != (step >= tauMix) || (tv <= r.MixingTime.Epsilon) != (step >= estimate) {
			t.Errorf("%d states: distance %g at step %d, but mixing times %d and %d", n, tv, step, tauMix, estimate)
		}
		if step != rows[0].T {
			continue
		}
		row := rows[0]
		if rows = rows[1:]; math.Abs(tv-float64(row.TV)) > 1e-12 {
			t.Errorf("%d states: %+v; want %g", n, row, tv)
		}
		if n > maxSmallStates && step != tauMix && step != estimate {
			continue
		}
		for x := range n {
			for y := range x {
				d = max(d, apart(x, now.RawRowView(y)))
			}
		}
		if math.Abs(d-float64(*row.D)) > 1e-12 {
			t.Errorf("%d states: D(%d) is %g; want %g", n, step, *row.D, d)
		}
	}
}

// The eigenvalues of a random matrix crowd the rim of a disc. Were the search to give
// up there, the commonest large input would need a factorisation ten times as slow.
func TestArnoldiConvergesOnADenseRandomMatrix(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a large matrix")
	}
	source, rows := rand.New(rand.NewPCG(3, 4)), make([][]float64, 700)
	for from := range rows {
		for range rows {
			rows[from] = append(rows[from], source.Float64())
		}
		floats.Scale(1/floats.Sum(rows[from]), rows[from])
	}
	m, err := matrix.FromRows(rows, nil)
	check(t, err)
	stationary, err := m.Stationary()
	check(t, err)
	_, first := newInitialPowers(m, stationary, 0)
	if estimate := estimateByArnoldi(len(rows), []*power{first, first.multiplyDense(t.Context(), first)}); estimate.absoluteError > 1e-9 {
		t.Errorf("the estimate is %+v", estimate)
	}
}
