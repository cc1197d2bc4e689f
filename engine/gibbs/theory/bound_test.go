package theory

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// The paper's worked examples. The figures below were computed independently.
var (
	depth4 = gibbs.Problem{X: 2, B: 3, A: []float64{1, 2, 3, 4, 5}, Start: []float64{1, 1}}
	depth3 = gibbs.Problem{X: 1, B: 2, A: []float64{1, 2, 3, 4}, Start: []float64{1}}
)

func versus(p gibbs.Problem, second ...float64) gibbs.Problem {
	p.Versus = second
	return p
}

func mustBound(t testing.TB, p gibbs.Problem, reading Reading) *Bound {
	t.Helper()
	bound, err := NewBound(p, reading)
	if err != nil {
		t.Fatal(err)
	}
	return bound
}

func TestConstantsOfTheExamples(t *testing.T) {
	four, three := mustBound(t, depth4, Corrected), mustBound(t, depth3, Corrected)
	c4, c3 := four.Constants, three.Constants
	p4, p3 := mustBound(t, depth4, AsPrinted).Constants, mustBound(t, depth3, AsPrinted).Constants
	for name, pair := range map[string][2]float64{
		"zeta1": {c4.Zeta1, 5.0 / 9}, "zeta2": {c4.Zeta2, 7.0 / 13}, "zeta": {c4.Zeta, 5.0 / 9},
		"c1": {c4.C1, 37.0 / 9}, "c2": {c4.C2, 9.0 / 26}, "beta": {c4.Beta, 7.0 / 9},
		"mu1": {c4.Mu1, 7}, "mu2": {c4.Mu2, 8.0 / 3}, "rho": {c4.Rho, 10.5}, "h": {c4.H, 3.0 / 8}, "g": {c4.G, 115.0 / 3},
		"theta1": {c4.Theta1, 4.027777777777778}, "theta2": {c4.Theta2, 100.625}, "theta3": {c4.Theta3, 94.49305555555556},
		"eta": {c4.Eta, 20.057692307692307}, "1/(1-r)": {1 / c4.OneMinusR, 2193.5862713674337},
		"r": {c4.R, 0.9995441255203623}, "d": {c4.D, 18.508607209492432},
		"E R0": {four.R0, 2.915856568913955}, "E J0": {four.J0, 2.425901020148975},

		"printed eta": {p4.Eta, 10.028846153846153}, "printed theta3": {p4.Theta3, 83.80555555555556},
		"printed r": {p4.R, 0.9991176617187144}, "printed d": {p4.D, 9.25515263946291},

		"depth 3 zeta": {c3.Zeta, 5.0 / 9}, "depth 3 c": {c3.C, 79.0 / 24}, "depth 3 eta": {c3.Eta, 14.8125},
		"depth 3 r": {c3.R, 0.9871897518014412}, "depth 3 d": {c3.D, 18.609397425453114},
		"depth 3 E R0": {three.R0, 2.247136660991902}, "depth 3 E J0": {three.J0, 2.0687705723018737},
		"depth 3 printed d": {p3.D, 9.304698712726557},
	} {
		if !scalar.EqualWithinRel(pair[0], pair[1], 1e-9) {
			t.Errorf("%s = %v, want %v", name, pair[0], pair[1])
		}
	}
}

func TestFirstSteps(t *testing.T) {
	for _, c := range []struct {
		name    string
		problem gibbs.Problem
		reading Reading
		want    float64
	}{
		{"Corollary 3", depth4, Corrected, 2581713},
		{"Corollary 3", depth4, AsPrinted, 666863},
		{"Theorem 2", versus(depth4, 10, 0.1), Corrected, 1611117},
		{"Theorem 2", versus(depth4, 10, 0.1), AsPrinted, 416157},
		{"Theorem 2", versus(depth4, 1, 1), Corrected, 4},
		{"Theorem 16", depth3, Corrected, 41692},
		{"Theorem 16", depth3, AsPrinted, 20923},
		{"Theorem 16", versus(depth3, 20), Corrected, 24779},
	} {
		bound := mustBound(t, c.problem, c.reading)
		if got := bound.Best.FirstStep(1e-5); got != c.want || bound.Name != c.name {
			t.Errorf("%+v: %s reaches 1e-5 at step %v", c, bound.Name, got)
		}
	}
}

func TestFarStartsGetTheGeneralForm(t *testing.T) {
	bound := mustBound(t, versus(depth4, 0.001, 5), Corrected)
	c := bound.Constants
	for _, time := range []float64{1, 2, 7, 1000} {
		want := 42*4999*math.Pow(c.R, time/(4*c.D)) + 500.002/c.Eta*math.Pow(7.0/9, math.Floor(time/2))
		if got := math.Pow(10, bound.Best.Log10(time+3)); !scalar.EqualWithinRel(got, want, 1e-12) {
			t.Errorf("bound at t = %v is %v, want %v", time, got, want)
		}
	}
	if got := bound.Best.Log10(3); !math.IsInf(got, 1) {
		t.Errorf("the theorem starts at step 4, but step 3 has log10 %v", got)
	}
}

func TestBoundBelowFloat64(t *testing.T) {
	bound := mustBound(t, depth4, Corrected)
	want := math.Log10(42*1.915856568913955) + 1e12/(4*18.508607209492432)*math.Log10(0.9995441255203623)
	if got := bound.Best.Log10(1e12 + 3); !scalar.EqualWithinRel(got, want, 1e-10) {
		t.Errorf("log10 = %v, want %v", got, want)
	}
}

func TestRefusals(t *testing.T) {
	for want, m := range map[string]gibbs.Model{
		"(1.6) needs a1 + a4 > 1":      {X: 2, B: 3, A: []float64{0.5, 2, 3, 0.5, 5}},
		"(1.6) needs a2 + a5 > 1":      {X: 2, B: 3, A: []float64{1, 0.2, 3, 4, 0.3}},
		"(1.6) needs a2 + a3 > 1":      {X: 2, B: 3, A: []float64{1, 0.2, 0.3, 4, 5}},
		"(1.6) needs a3 + a4 > 1":      {X: 2, B: 3, A: []float64{1, 2, 0.3, 0.4, 5}},
		"(1.6) needs a4 + a5 > 1":      {X: 2, B: 3, A: []float64{1, 2, 3, 0.4, 0.5}},
		"a1 + a2 > 1/3":                {X: 2, B: 3, A: []float64{0.1, 0.1, 3, 4, 5}},
		"Theorem 16 needs a1 + a4 > 1": {X: 2, B: 3, A: []float64{0.5, 1, 1, 0.5}},
		"Theorem 16 needs a2 + a3 > 1": {X: 2, B: 3, A: []float64{1, 0.5, 0.5, 1}},
		"depth is 5":                   {X: 2, B: 3, A: []float64{1, 2, 3, 4, 5, 6}},
		"x is NaN":                     {X: math.NaN(), B: 3, A: depth4.A},
		"overflow":                     {X: 1e-200, B: 3, A: depth4.A},
	} {
		_, err := NewConstants(m, Corrected)
		if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an input error with %q", m, err, want)
		}
	}
	if _, err := NewBound(versus(depth4, 1e-300, 1e300), Corrected); err == nil {
		t.Error("a ratio of 1e600 was accepted")
	}
}

func BenchmarkNewBound(b *testing.B) {
	for b.Loop() {
		mustBound(b, depth4, Corrected)
	}
}
