package pairchain

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// Squaring has no truncation error, and package discrete tests it against plain powers.
func TestProjectionMatchesSquaring(t *testing.T) {
	const stateCount = 20
	source := rand.New(rand.NewPCG(1, 2))
	for name, getWeight := range map[string]func(from, to int) float64{
		"four blocks": func(from, to int) float64 {
			return map[bool]float64{true: 1, false: 1e-5 * float64(1+from%4)}[from%4 == to%4]
		},
		"lazy":           func(from, to int) float64 { return map[bool]float64{true: 1, false: 1e-5}[from == to] },
		"beyond horizon": func(from, to int) float64 { return map[bool]float64{true: 1, false: 1e-9}[from == to] },
	} {
		rows := make([][]float64, stateCount)
		for from := range rows {
			for to := range rows {
				rows[from] = append(rows[from], (0.2+source.Float64())*getWeight(from, to))
			}
			floats.Scale(1/floats.Sum(rows[from]), rows[from])
		}
		m, err := matrix.FromRows(rows, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, independent := range []bool{false, true} {
			chain, o := New(m, independent), Options{Steps: engine.ReportedSteps(1e7, nil), Tolerance: 1e-9, Kernel: kernels.Best()}
			expected, s := chain.Solve(t.Context(), o), chain.newSolver(o)
			if s.solveByStepping(t.Context(), 10) || !s.solveByProjection(t.Context()) {
				t.Fatalf("%s: the projection did not complete the law", name)
			}
			actual := slices.Concat(s.law.Survival, []Bracket{s.law.Mean})
			for i, bracket := range append(expected.Survival, expected.Mean) {
				if actual[i].Low > bracket.High || actual[i].High < bracket.Low || i < len(o.Steps) && actual[i].High-actual[i].Low > 2e-7+2e-5*bracket.Value {
					t.Fatalf("%s: value %d is %+v; expected %+v", name, i, actual[i], bracket)
				}
			}
		}
	}
}
