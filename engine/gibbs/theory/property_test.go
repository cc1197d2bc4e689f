package theory

import (
	"flag"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mathext"
	"pgregory.net/rapid"

	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func logUniform(t *rapid.T, name string, low, high float64) float64 {
	return low * math.Pow(high/low, float64(rapid.IntRange(0, 1000).Draw(t, name))/1000)
}

// drawProblem draws one that meets the theorems' conditions.
func drawProblem(t *rapid.T) gibbs.Problem {
	depth := rapid.IntRange(3, 4).Draw(t, "depth")
	p := gibbs.Problem{X: logUniform(t, "x", 1e-6, 1e6), B: logUniform(t, "b", 1e-6, 1e6)}
	for range depth + 1 {
		p.A = append(p.A, logUniform(t, "a", 0.501, 1e8))
	}
	for range depth / 2 {
		p.Start = append(p.Start, logUniform(t, "start", 1e-6, 1e6))
	}
	return p
}

func TestCorrectedConstantsMeetTheProof(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t)
		bound, err := NewBound(p, Corrected)
		if err != nil {
			t.Fatal(err)
		}
		c := bound.Constants
		if c.Zeta*c.Eta+c.C > c.Beta*c.Eta*(1+1e-12) {
			t.Errorf("Lemma 14 needs ζη + C ≤ βη: %+v", c)
		}
		if 1+math.Log(c.D)+(c.D-1)*c.logBeta() > c.logR()/stepsPerContraction(p.Model) {
			t.Errorf("Corollary 13 needs e·d·β^(d−1) ≤ √r, or r at depth 3: %+v", c)
		}
		if !(bound.R0 > 1 && bound.J0 >= 2-1e-12) {
			t.Errorf("E R0 = %v, E J0 = %v", bound.R0, bound.J0)
		}
		step := bound.Best.FirstStep(1e-3)
		if earlier := min(step-1, step*(1-1e-12)); bound.Best.Log10(step) > -3+1e-15 || bound.Best.Log10(earlier) <= -3 {
			t.Errorf("%v is not the first step at 1e-3", step)
		}
	})
}

// With x = b at depth 3, u/(x+u) is Beta(A₂, a₁+a₄), and the partial moments of
// u are incomplete beta functions.
func TestMeansAgainstClosedForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, start := logUniform(t, "x", 1e-3, 1e3), logUniform(t, "start", 1e-3, 1e3)
		p, q := 1+logUniform(t, "p", 1e-4, 1e4), 1+logUniform(t, "q", 1e-4, 1e4)
		below := func(k float64) float64 { return mathext.RegIncBeta(p+k, q-k, start/(x+start)) }
		above := func(k float64) float64 { return mathext.RegIncBeta(q-k, p+k, x/(x+start)) }
		mean, meanInverse := x*p/(q-1), q/(x*(p-1))
		wantR0 := start*meanInverse*below(-1) + mean*above(1)/start
		wantJ0 := mean*below(1) + meanInverse*below(-1) + (start+1/start)*above(0)

		excess, j0 := stationaryMeans(gibbs.Model{X: x, B: x, A: []float64{q / 4, p / 4, 3 * p / 4, 3 * q / 4}}, []float64{start})
		if !scalar.EqualWithinRel(1+excess, wantR0, 1e-8) || !scalar.EqualWithinRel(j0, wantJ0, 1e-8) {
			t.Errorf("E R0 = %v, E J0 = %v; want %v, %v", 1+excess, j0, wantR0, wantJ0)
		}
	})
}

// A start that encloses all the mass fixes R₀ and J₀, whatever the law.
func TestMeansOfAnEnclosingStart(t *testing.T) {
	for _, a := range []float64{100, 1e6, 1e12} {
		root := math.Sqrt(a)
		excess, j0 := stationaryMeans(gibbs.Model{X: root, B: root, A: []float64{a, a, a, a, a}}, []float64{1e9, 1e-3})
		if !scalar.EqualWithinRel(1+excess, 1e12, 1e-9) || !scalar.EqualWithinRel(j0, 500.002, 1e-9) {
			t.Errorf("shapes %v: E R0 = %v, E J0 = %v", a, 1+excess, j0)
		}
	}
}

// The paper's density, summed over a fine grid that has the kinks as nodes.
// The sum's error is second order in the spacing, so two sums extrapolate.
func TestMeansAgainstAPlainSum(t *testing.T) {
	for _, p := range []gibbs.Problem{
		{X: 0.01, B: 40, A: []float64{1.5, 0.7, 1.6, 1.2, 1.9}, Start: []float64{math.Exp(-4), math.E}},
		{X: 300, B: 0.02, A: []float64{9, 2, 0.6, 2, 14}, Start: []float64{math.Exp(6), math.Exp(5)}},
	} {
		plain := func(h float64) (r0, j0 float64) {
			var mass float64
			for y2 := -24.0; y2 <= 16; y2 += h {
				for y4 := -20.0; y4 <= 9; y4 += h {
					u2, u4 := math.Exp(y2), math.Exp(y4)
					w := math.Exp(p.Shape(2)*y2 + p.Shape(4)*y4 - p.B*u4 - p.Shape(1)*math.Log(p.X+u2) - p.Shape(3)*math.Log(u2+u4))
					least, greatest := min(u2, u4, p.Start[0], p.Start[1]), max(u2, u4, p.Start[0], p.Start[1])
					mass, r0, j0 = mass+w, r0+w*greatest/least, j0+w*(2*least+1/(2*least))
				}
			}
			return r0 / mass, j0 / mass
		}
		coarseR0, coarseJ0 := plain(1.0 / 8)
		fineR0, fineJ0 := plain(1.0 / 16)
		wantR0, wantJ0 := (4*fineR0-coarseR0)/3, (4*fineJ0-coarseJ0)/3
		if bound := mustBound(t, p, Corrected); !scalar.EqualWithinRel(bound.R0, wantR0, 1e-5) || !scalar.EqualWithinRel(bound.J0, wantJ0, 1e-5) {
			t.Errorf("%+v: E R0 = %v, E J0 = %v; want %v, %v", p, bound.R0, bound.J0, wantR0, wantJ0)
		}
	}
}
