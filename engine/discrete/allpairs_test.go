package discrete_test

import (
	"bytes"
	"context"
	"encoding/gob"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/exact"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

func getDefaultOptions() engine.Options {
	return engine.Options{Epsilon: 1e-5, Confidence: 0.95, Precision: 1e-3, Threads: 2}
}

func newLazyCycle(t *testing.T, size int) *matrix.Matrix {
	t.Helper()
	rows := make([][]float64, size)
	for from := range rows {
		rows[from] = make([]float64, size)
		rows[from][from], rows[from][(from+1)%size], rows[from][(from+size-1)%size] = 0.5, 0.25, 0.25
	}
	return dense(t, rows...)
}

// buildPairMatrix returns the transition probabilities among ordered pairs that have not met.
func buildPairMatrix(m *matrix.Matrix, coupling discrete.Coupling) *mat.Dense {
	n := m.States()
	q := mat.NewDense(n*n, n*n, nil)
	q.Apply(func(from, to int, _ float64) float64 {
		x, y, a, b := from/n, from%n, to/n, to%n
		if x == y || a == b {
			return 0
		}
		if coupling == discrete.Independent {
			return m.At(x, a) * m.At(y, b)
		}
		distance := 1e-300
		for z := range n {
			distance += math.Abs(m.At(x, z)-m.At(y, z)) / 2
		}
		return max(m.At(x, a)-m.At(y, a), 0) * max(m.At(y, b)-m.At(x, b), 0) / distance
	}, q)
	return q
}

// Chains this small are solved by squaring.
func TestComputedLawMatchesPowersOfThePairMatrix(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	for trial := range 24 {
		size, decades := []int{1, 2, 3, 4, 5, 8}[trial%6], float64(trial/12*7)
		rows := make([][]float64, size)
		for from := range rows {
			for range size {
				rows[from] = append(rows[from], float64(source.IntN(3))*math.Pow(10, -decades*source.Float64()))
			}
			rows[from][from]++
			rows[from][max(from-1, 0)] += math.Pow(10, -decades/2)
			floats.Scale(1/floats.Sum(rows[from]), rows[from])
		}
		chain := discrete.Finite{Matrix: dense(t, rows...), Coupling: []discrete.Coupling{discrete.Maximal, discrete.Independent}[trial/6%2]}
		o := getDefaultOptions()
		o.At = []int64{777, 123_457}
		r, q := run(t, chain, o), buildPairMatrix(chain.Matrix, chain.Coupling)
		var power mat.Dense
		for i, row := range r.Curve {
			if i%16 != 0 && !slices.Contains(o.At, row.T) {
				continue
			}
			power.Pow(q, int(row.T))
			if expected := mat.Norm(&power, math.Inf(1)); !within(expected, row.UpperLow, row.UpperHigh) || row.UpperHalfWidth() > 1e-8 {
				t.Fatalf("trial %d: P(T > %d) is %v in [%v, %v]; expected %v", trial, row.T, row.Upper, row.UpperLow, row.UpperHigh, expected)
			}
		}
		// E T solves (I − Q)·mean = 1.
		ones, system := slices.Repeat([]float64{1}, size*size), new(mat.Dense)
		system.Sub(mat.NewDiagDense(len(ones), ones), q)
		var means mat.VecDense
		check(t, means.SolveVec(system, mat.NewVecDense(len(ones), ones)))
		if expected := mat.Max(&means); size > 1 && (!within(expected, r.Meeting.Low, r.Meeting.High) || float64(r.Meeting.High-r.Meeting.Low) > 1e-6*expected) {
			t.Errorf("trial %d: the mean is %+v; expected %v", trial, r.Meeting, expected)
		}
		if !r.Complete || !*r.PrecisionMet || r.MixingTime.ByCoupling == nil {
			t.Errorf("trial %d: complete %v, mixing time %+v, notes %q", trial, r.Complete, r.MixingTime, r.Notes)
		}
	}
}

func TestComputedMeanWhenTheSlowestPairChangesWithTheStep(t *testing.T) {
	m := dense(t,
		[]float64{0.92, 0.08, 0, 0, 0},
		[]float64{0, 1, 0, 0, 0},
		[]float64{0, 0.03, 0.96, 0.01, 0},
		[]float64{0, 0, 0, 0.96, 0.04},
		[]float64{0.04, 0, 0, 0, 0.96})
	const expected = 62.7879874289917 // the maximum of the solution of (I − Q)·mean = 1
	r := run(t, discrete.Finite{Matrix: m, Coupling: discrete.Independent}, getDefaultOptions())
	if !within(expected, r.Meeting.Low, r.Meeting.High) {
		t.Errorf("the mean is %+v; expected %v", r.Meeting, expected)
	}
}

func TestAllPairsOfACycleNeedNoSimulation(t *testing.T) {
	m := newLazyCycle(t, 40)
	r := run(t, discrete.Finite{Matrix: m, Coupling: discrete.Independent}, getDefaultOptions())
	// From a difference of k, the recurrence for E T is solved by k(40 − k) + 10√2·(1 − (2√2 − 3)ᵏ).
	if !within(400+10*math.Sqrt2, r.Meeting.Low, r.Meeting.High) || r.Meeting.High-r.Meeting.Low > 1e-5 || r.Run.PairSteps != 0 || !*r.PrecisionMet || r.Distance != discrete.WorstPair {
		t.Errorf("the mean is %+v after %d pair-steps", r.Meeting, r.Run.PairSteps)
	}
	r = run(t, discrete.Finite{Matrix: m, Coupling: discrete.Maximal}, getDefaultOptions())
	distances, err := exact.Matrix(t.Context(), m, nil, exact.Options{Epsilon: 1e-5})
	check(t, err)
	for _, row := range distances.Curve {
		if i := slices.IndexFunc(r.Curve, func(r engine.Row) bool { return r.T == row.T }); i >= 0 && r.Curve[i].UpperHigh < *row.D-1e-12 {
			t.Errorf("step %d: the bound %v is below D(t) = %v", row.T, r.Curve[i].UpperHigh, *row.D)
		}
	}
	simulated := run(t, discrete.Finite{Matrix: m, Coupling: discrete.Maximal, Starts: []int{0, 20}}, options(4000))
	if !within(float64(r.Meeting.Mean), simulated.Meeting.Low, simulated.Meeting.High) || r.Run.PairSteps != 0 || r.MixingTime.ByCoupling == nil {
		t.Errorf("the computed mean is %+v, and the simulated one %+v", r.Meeting, simulated.Meeting)
	}
}

func TestComputedLawIsStoredOrMarkedIncomplete(t *testing.T) {
	chain := discrete.Finite{Matrix: newLazyCycle(t, 7), Coupling: discrete.Maximal}
	design, err := discrete.NewDesign(chain, getDefaultOptions())
	check(t, err)
	design.ComputeLaw(t.Context(), kernels.Best(), 1)
	var stored bytes.Buffer
	check(t, gob.NewEncoder(&stored).Encode(design))
	design = new(discrete.Design)
	check(t, gob.NewDecoder(&stored).Decode(design))
	r, err := engine.Carry(t.Context(), design, kernels.Best(), 1, nil)
	check(t, err)
	if expected := run(t, chain, getDefaultOptions()); r.Meeting != expected.Meeting || len(r.Curve) != len(expected.Curve) || !r.Complete {
		t.Errorf("the stored design gives %+v; expected %+v", r.Meeting, expected.Meeting)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r, err = discrete.TV(ctx, chain, getDefaultOptions())
	check(t, err)
	if r.Complete || len(r.Curve) > 0 || r.Meeting.Mean.Known() || r.SlowestStarts != nil || *r.PrecisionMet || len(r.Notes) == 0 {
		t.Errorf("a cancelled run gives %+v", r)
	}
}

func TestComputedLawBeyondTheHorizonClaimsNoMean(t *testing.T) {
	r := run(t, discrete.Finite{Matrix: dense(t, []float64{1, 0}, []float64{1e-20, 1}), Coupling: discrete.Maximal}, getDefaultOptions())
	if last := r.Curve[len(r.Curve)-1]; last.T != engine.StepCap || last.UpperHigh != 1 || r.Meeting.Mean.Known() || r.Meeting.Low > 1e20 || r.MixingTime.ByCoupling != nil {
		t.Errorf("the last row is %+v, and the mean %+v", last, r.Meeting)
	}
}
