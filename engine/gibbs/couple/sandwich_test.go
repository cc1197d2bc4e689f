package couple

import (
	"context"
	"flag"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/random"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

func TestMain(m *testing.M) {
	flag.Parse()
	checks := "100"
	if testing.Short() {
		checks = "20" // rapid runs a fifth of these
	}
	must(flag.Set("rapid.seed", "1"))
	must(flag.Set("rapid.checks", checks))
	os.Exit(m.Run())
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

var (
	depth4 = gibbs.Problem{X: 2, B: 3, A: []float64{1, 2, 3, 4, 5}, Start: []float64{1, 1}}
	depth3 = gibbs.Problem{X: 1, B: 2, A: []float64{1, 2, 3, 4}, Start: []float64{1}}
)

func versus(p gibbs.Problem, start ...float64) gibbs.Problem {
	p.Versus = start
	return p
}

func options(steps, pairs int64) Options {
	return Options{Seed: 1, Epsilon: 1e-5, Confidence: 0.9999, Steps: steps, Pairs: pairs, Threads: 1}
}

func logUniform(t *rapid.T, name string, low, high float64) float64 {
	return low * math.Pow(high/low, float64(rapid.IntRange(0, 1000).Draw(t, name))/1000)
}

// drawProblem draws one that meets the theorems' conditions, with x, b and the
// starts within a factor of scale from 1.
func drawProblem(t *rapid.T, scale, leastShape, greatestShape float64) gibbs.Problem {
	near1 := func(name string) float64 { return logUniform(t, name, 1/scale, scale) }
	depth, stationary := rapid.IntRange(3, 4).Draw(t, "depth"), rapid.Bool().Draw(t, "stationary")
	p := gibbs.Problem{X: near1("x"), B: near1("b")}
	for range depth + 1 {
		p.A = append(p.A, logUniform(t, "a", leastShape, greatestShape))
	}
	for range depth / 2 {
		p.Start = append(p.Start, near1("start"))
		if !stationary {
			p.Versus = append(p.Versus, near1("versus"))
		}
	}
	return p
}

func design(p gibbs.Problem, o Options) *Design {
	d, err := NewDesign(context.Background(), p, o, kernels.Best(), engine.NewMeter(nil))
	must(err)
	return d
}

func started(p gibbs.Problem, pairs int) (*sandwich, *random.Stream) {
	s, stream := newSandwich(design(p, options(1, 1)), kernels.Best()), random.New(7)
	must(s.Start(stream, pairs))
	return s, stream
}

// pair is the even levels of one chain. At depth 3 the second is b.
type pair [2]float64

func pairOf(m gibbs.Model, level2, level4 engine.Number) pair {
	if m.Depth() == 3 {
		return pair{float64(level2), m.B}
	}
	return pair{float64(level2), float64(level4)}
}

// rates are those of the even levels, given the odd levels drawn from y.
func rates(m gibbs.Model, y pair, gamma [4]float64) pair {
	u1, u3 := gamma[0]/(m.X+y[0]), gamma[2]/(y[0]+y[1])
	return pair{u1 + u3, u3 + m.B}
}

// sweep is the paper's map F.
func sweep(m gibbs.Model, y pair, gamma [4]float64) pair {
	rate := rates(m, y, gamma)
	if m.Depth() == 3 {
		return pair{gamma[1] / rate[0], m.B}
	}
	return pair{gamma[1] / rate[0], gamma[3] / rate[1]}
}

func (s *sandwich) noise(lane int) [4]float64 {
	return [4]float64{s.gamma[0][lane], s.gamma[1][lane], s.gamma[2][lane], s.gamma[3][lane]}
}

// The kernels against the paper's definitions, written out plainly.
func TestProcessesFollowTheirDefinitions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t, 1e4, 0.51, 100)
		s, stream := started(p, 3)
		const lane = 2
		near := func(name string, got engine.Number, want float64) {
			if !scalar.EqualWithinRel(float64(got), want, 1e-10) {
				t.Fatalf("step %d: %s is %v, want %v", s.T, name, got, want)
			}
		}
		at := s.point(lane)
		first, second := pairOf(p.Model, at.First2, at.First4), pairOf(p.Model, at.Second2, at.Second4)
		near("the start", at.First2, p.Start[0])
		both := slices.Concat(first[:p.Depth()/2], second[:p.Depth()/2])
		m, most := engine.Number(slices.Min(both)), engine.Number(slices.Max(both))
		u, w := pairOf(p.Model, m, m), pairOf(p.Model, most, most)
		v, x, b := w, p.X, p.B
		near("J0", at.J, float64(p.Depth()/2)*u[0]+1/(float64(p.Depth()/2)*u[0]))

		for range 20 {
			before := s.Excess[lane]
			must(s.Advance(stream, 1))
			g := s.noise(lane)
			q := max((g[2]+b*u[1])/(g[2]+b*v[1]), (g[2]+g[0]/(1+x/u[0]))/(g[2]+g[0]/(1+x/v[0])))
			k2 := (g[0]/(x+u[0]) + g[2]/(u[0]+u[1]) + b) / (g[1] + g[3])
			for _, y := range []*pair{&u, &first, &second, &w, &v} {
				*y = sweep(p.Model, *y, g)
			}
			at = s.point(lane)
			near("u2", at.U2, u[0])
			near("first2", at.First2, first[0])
			near("second2", at.Second2, second[0])
			near("w2", at.W2, w[0])
			if p.Depth() == 3 {
				high := max(x, b)
				near("R", engine.Number(1+s.Excess[lane]), w[0]/u[0])
				near("J", at.J, u[0]+1/u[0])
				near("r̂", at.RHat, 1-min(x, b)/((u[0]+high)*(1+high/u[0])))
				continue
			}
			ratio := max(v[0]/u[0], v[1]/u[1])
			v = pair{ratio * u[0], ratio * u[1]}
			mu1 := p.A[2] + p.A[3]
			weight := 4*mu1/(p.A[0]+p.A[1]-1.0/3) + 4
			near("second4", at.Second4, second[1])
			near("w4", at.W4, w[1])
			near("v2", at.V2, v[0])
			near("v4", at.V4, v[1])
			near("Q", engine.Number((1+s.limit[lane])/(1+before)), q)
			near("r̂", at.RHat, 1-1/max(weight*(u[0]/x+x/v[0]+2), 4+4*mu1/(b*v[1])))
			near("J", at.J, u[0]+u[1]+k2)
			near("D", at.D, weight*(u[0]+u[1])/x+(weight*x+4*mu1/b)*(1/u[0]+1/u[1]))
		}
	})
}

func TestInequalitiesHoldOnEveryPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t, rapid.SampledFrom([]float64{10, 1e6, 1e30}).Draw(t, "scale"), 0.501, 1e8)
		r, err := Run(t.Context(), p, options(600, 13))
		if err != nil {
			t.Fatal(err)
		}
		if r.Breaches != (Breaches{Checked: 600 * 13}) {
			t.Errorf("%+v", r.Breaches)
		}
	})
}

func TestPlantedBreachesAreCounted(t *testing.T) {
	for name, test := range map[string]struct {
		problem gibbs.Problem
		plant   func(s *sandwich)
		column  int
	}{
		"a copy above w":    {depth4, func(s *sandwich) { s.Second[0][0], s.Second[1][0] = 1e3, 1e3 }, orderBreaches},
		"w above v":         {depth4, func(s *sandwich) { s.Excess[0] = 1e-3 }, orderBreaches},
		"a rising ratio":    {depth3, func(s *sandwich) { s.Excess[0] = 1e-9 }, descentBreaches},
		"r̂ too small":      {depth3, func(s *sandwich) { s.Slack[0] = 1.001 }, contractionBreaches},
		"K2 too small":      {depth4, func(s *sandwich) { s.K2[0], s.U[0][0], s.U[1][0] = 0, 1e-3, 1e-3 }, driftBreaches},
		"D without its 1/u": {depth4, func(s *sandwich) { s.constants.G = 0 }, dBreaches},
	} {
		s, stream := started(test.problem, 1)
		test.plant(s)
		columns := make([]engine.Moments, tallyColumns)
		must((&batch{sandwich: s}).Score(stream, 0, columns))
		if count := columns[test.column].Count; count < 1 || count > 2 {
			t.Errorf("%s: %d breaches in one step of one pair", name, count)
		}
	}
}

// From a state that all pairs share, E[Kᵢ next] ≤ ζᵢKᵢ + Cᵢ, and Lemma 9.
func TestDriftsHoldInTheMean(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t, 1e3, 1.2, 100)
		p.Versus = slices.Repeat([]float64{logUniform(t, "second", 1e-3, 1e3)}, p.Depth()/2)
		s, stream := started(p, 2048)
		for range rapid.IntRange(0, 3).Draw(t, "steps") {
			must(s.Advance(stream, 1))
		}
		for _, column := range [][]float64{s.U[0], s.U[1], s.W[0], s.Excess, s.K2} {
			s.kernel.Fill(column, column[0])
		}
		from, c := s.point(0), s.constants
		must(s.Advance(stream, 1))
		for name, test := range map[string]struct {
			value func(Point) engine.Number
			limit float64
		}{
			"K1":    {func(p Point) engine.Number { return p.K1 }, c.Zeta1*float64(from.K1) + c.C1},
			"K2":    {func(p Point) engine.Number { return p.K2 }, c.Zeta2*float64(from.K2) + c.C2},
			"R − 1": {func(p Point) engine.Number { return p.Excess }, float64(from.RHat * from.Excess)},
		} {
			var m engine.Moments
			for lane := range s.Pairs {
				m.Merge(engine.Observe(float64(test.value(s.point(lane)))))
			}
			if m.Mean-4.5*m.StdErr() > test.limit {
				t.Errorf("the next %s has mean %v ± %v, above %v", name, m.Mean, m.StdErr(), test.limit)
			}
		}
	})
}

// unevenness is √n times the Kolmogorov distance from the uniform law. It
// exceeds 2.5 with a chance under 1e-5.
func unevenness(sample []float64) float64 {
	const grid = 20000
	uniform := make([]float64, grid)
	for i := range uniform {
		uniform[i] = (float64(i) + 0.5) / grid
	}
	slices.Sort(sample)
	return stat.KolmogorovSmirnov(sample, nil, uniform, nil) * math.Sqrt(float64(len(sample)))
}

// shotRanks takes a shot at step 1, and returns the ranks of u and w in their
// own conditional laws, and those of a w that ignores a failure.
func shotRanks(p gibbs.Problem) (u, w, careless []float64) {
	s, stream := started(p, 1024)
	from, to := make([]Point, s.Pairs), make([]Point, s.Pairs)
	for lane := range from {
		from[lane] = s.point(lane)
	}
	must(s.Advance(stream, 1))
	for lane := range to {
		to[lane] = s.point(lane)
	}
	must(s.recordShot(stream, func(lane int) *Point { return &to[lane] }))
	for lane, at := range to {
		i := lane % (p.Depth() / 2)
		rank := func(start, end pair) float64 {
			return distuv.Gamma{Alpha: p.Shape(2*i + 2), Beta: rates(p.Model, start, s.noise(lane))[i]}.CDF(end[i])
		}
		fromU, fromW := pairOf(p.Model, from[lane].U2, from[lane].U4), pairOf(p.Model, from[lane].W2, from[lane].W4)
		endU, endW, shared := pairOf(p.Model, at.U2, at.U4), pairOf(p.Model, at.ShotW2, at.ShotW4), pairOf(p.Model, at.W2, at.W4)
		if endW[i] == endU[i] {
			shared = endW
		}
		u, w, careless = append(u, rank(fromU, endU)), append(w, rank(fromW, endW)), append(careless, rank(fromW, shared))
	}
	return u, w, careless
}

func TestEachChainKeepsItsLawThroughAShot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		u, w, _ := shotRanks(drawProblem(t, 10, 0.6, 20))
		if distanceU, distanceW := unevenness(u), unevenness(w); max(distanceU, distanceW) > 2.5 {
			t.Errorf("Kolmogorov statistics %v for u and %v for w", distanceU, distanceW)
		}
	})
	if _, _, careless := shotRanks(versus(depth3, 3)); unevenness(careless) < 2.5 {
		t.Error("the test misses a w that keeps its shared noise after a failure")
	}
}

func TestStepsDoNotAllocate(t *testing.T) {
	s, stream := started(depth4, 64)
	b, columns := &batch{sandwich: s}, make([]engine.Moments, tallyColumns)
	if count := testing.AllocsPerRun(10, func() { must(b.Score(stream, 0, columns)) }); count > 0 {
		t.Errorf("%v allocations in a step", count)
	}
}
