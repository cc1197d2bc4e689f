package exact

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
)

func readMatrix(t *testing.T, name string) *matrix.Matrix {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	check(t, err)
	m, err := matrix.Read(strings.NewReader(string(text)))
	check(t, err)
	return m
}

func newMatrix(t *testing.T, rows ...[]float64) *matrix.Matrix {
	t.Helper()
	m, err := matrix.FromRows(rows, nil)
	check(t, err)
	return m
}

// buildMatrix takes the entries of each row from setRow.
func buildMatrix(t *testing.T, size int, setRow func(from int, row []float64)) *matrix.Matrix {
	t.Helper()
	rows := make([][]float64, size)
	for from := range rows {
		rows[from] = make([]float64, size)
		setRow(from, rows[from])
	}
	return newMatrix(t, rows...)
}

func solveMatrix(t *testing.T, m *matrix.Matrix, starts ...int) *Result {
	t.Helper()
	r, err := Matrix(t.Context(), m, starts, Options{Epsilon: 1e-5})
	check(t, err)
	return r
}

func TestSlowChainsMixAtTheExactStep(t *testing.T) {
	const slow = 1e-10
	for name, c := range map[string]struct {
		m          *matrix.Matrix
		mixingTime int64
		eigenvalue complex128
	}{
		"metastable": {readMatrix(t, "metastable.csv"), 3_702_486_781, 1 - 3e-9},
		"2e-11":      {newMatrix(t, []float64{0.99999999998, 2e-11}, []float64{3e-11, 0.99999999997}), 220_041_996_819, 1 - 5e-11},
		// Δ(t) = (½ + 2.5e-12)·(1 − 5e-11)ᵗ.
		"nearly period 2": {newMatrix(t, []float64{2e-11, 0.99999999998}, []float64{0.99999999997, 3e-11}), 216_395_565_683, -1 + 5e-11},
		"nearly period 3": {
			newMatrix(t, []float64{slow, 1 - slow, 0}, []float64{0, slow, 1 - slow}, []float64{1 - slow, 0, slow}),
			0, slow + (1-slow)*cmplx.Rect(1, 2*math.Pi/3),
		},
	} {
		r := solveMatrix(t, c.m)
		if e := r.SecondEigenvalue; cmplx.Abs(complex(e.Real, e.Imaginary)-c.eigenvalue) > e.Error || e.Error > 1e-13 || e.Modulus >= 1 {
			t.Errorf("%s: the second eigenvalue is %+v; expected %v", name, *e, c.eigenvalue)
		}
		if c.mixingTime != 0 && *r.MixingTime.Estimate != c.mixingTime {
			t.Errorf("%s: the mixing time is %d; expected %d", name, *r.MixingTime.Estimate, c.mixingTime)
		}
	}
}

func TestUnderflowDoesNotDecideTheStationaryLaw(t *testing.T) {
	r := solveMatrix(t, readMatrix(t, "deep-valley.csv"))
	if first, last := r.Stationary[0], r.Stationary[40]; first != 1e-120 || last != 1 || slices.Min(r.Log10Stationary) > -308 {
		t.Errorf("the law is %v, with logarithms %v", r.Stationary, r.Log10Stationary)
	}
	if e := r.SecondEigenvalue; e.Real != 1 || e.Modulus != 1 || r.Rate.Value != 1 {
		t.Errorf("the second eigenvalue is %+v; expected 1 to all its digits", *e)
	}
}

func TestSecondEigenvalueDoesNotDependOnStateOrder(t *testing.T) {
	drift, source := readMatrix(t, "drift.mtx"), rand.New(rand.NewPCG(1, 2))
	order := slices.Sorted(slices.Values(source.Perm(drift.States())))
	for range 4 {
		r := solveMatrix(t, buildMatrix(t, len(order), func(from int, row []float64) {
			for to := range row {
				row[to] = drift.At(order[from], order[to])
			}
		}))
		if math.Abs(r.SecondEigenvalue.Real-0.4719867453) > 5e-11 || r.Rate.Value != r.SecondEigenvalue.Real {
			t.Errorf("order %v: the second eigenvalue is %+v", order, *r.SecondEigenvalue)
		}
		order = source.Perm(len(order))
	}
}

// The length of a run of successes, and its time reversal, reach the stationary law
// in size − 1 steps. Rounding scatters their eigenvalue 0 over a wide circle.
func TestDefectiveEigenvalueIsZeroOrBounded(t *testing.T) {
	for _, size := range []int{4, 30, 100} {
		forward := buildMatrix(t, size, func(from int, row []float64) { row[0], row[min(from+1, size-1)] = 0.3, 0.7 })
		r := solveMatrix(t, forward)
		if r.SecondEigenvalue.Modulus != 0 || r.Rate.Value != 0 || len(r.Notes) > 0 {
			t.Errorf("%d states: the second eigenvalue is %+v, with notes %q", size, r.SecondEigenvalue, r.Notes)
		}
		reversed := solveMatrix(t, buildMatrix(t, size, func(from int, row []float64) {
			for to := range row {
				row[to] = r.Stationary[to] * forward.At(to, from) / r.Stationary[from]
			}
		}))
		if e := reversed.SecondEigenvalue; e != nil && e.Modulus > e.Error || e == nil && !strings.Contains(strings.Join(reversed.Notes, ""), "at most 0.") {
			t.Errorf("%d states, reversed: the second eigenvalue is %+v, with notes %q", size, e, reversed.Notes)
		}
	}
}

// From the middle state the distance is ⅔·0.25ᵗ, while Δ(t) falls as 0.75ᵗ.
func TestRateAndDistanceAreNotGuessedForASymmetricStart(t *testing.T) {
	m := newMatrix(t, []float64{0.75, 0.25, 0}, []float64{0.25, 0.5, 0.25}, []float64{0, 0.25, 0.75})
	if r := solveMatrix(t, m, 0); r.Rate.Value != 0.75 {
		t.Errorf("from an end the rate is %+v; expected 0.75", r.Rate)
	}
	r, err := Matrix(t.Context(), m, []int{1}, Options{Epsilon: 1e-5, Steps: 100})
	check(t, err)
	if r.Rate != nil {
		t.Errorf("from the middle the rate is %+v; expected none", r.Rate)
	}
	for _, row := range r.Curve {
		expected := newBig(2.0 / 3 * math.Pow(0.25, float64(row.T)))
		if row.TV == 0 || row.TV.Known() && !matchesDigits(float64(row.TV), expected) || !row.TV.Known() && computeLog10(expected) > float64(*row.Log10Error) {
			t.Errorf("step %d has %v; expected %.15g", row.T, row.TV, expected)
		}
	}
}

// Here Δ(t) = ½(1 − 2e-15)ᵗ changes by less than its rounding error per step.
func TestUndeterminedMixingTimeIsARange(t *testing.T) {
	const epsilon = 0.4999
	r, err := Matrix(t.Context(), newMatrix(t, []float64{1 - 1e-15, 1e-15}, []float64{1e-15, 1 - 1e-15}), nil, Options{Epsilon: epsilon})
	check(t, err)
	expected, mixing := int64(math.Ceil(math.Log(2*epsilon)/math.Log1p(-2e-15))), r.MixingTime
	if mixing.Estimate != nil || *mixing.Low > expected || *mixing.High < expected || *mixing.High-*mixing.Low > 100 {
		t.Errorf("the mixing time is from %d to %d; expected %d", *mixing.Low, *mixing.High, expected)
	}
}

func TestHypercubeIntegralMatchesStepping(t *testing.T) {
	c := newCube(t.Context(), minIntegratedSize)
	for step := int64(4000); step < 12_700; step += 271 {
		if actual, expected := c.integrateContour(float64(step)), c.stepTo(step); math.Abs(actual-expected) > 1e-13 {
			t.Errorf("step %d: log Δ is %v; expected %v", step, actual, expected)
		}
	}
}
