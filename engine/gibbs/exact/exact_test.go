package exact

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/input"
)

func problem(x, b float64, a ...float64) gibbs.Problem {
	return gibbs.Problem{X: x, B: b, A: a, Start: slices.Repeat([]float64{1}, (len(a)-1)/2)}
}

func between(p gibbs.Problem, start, versus []float64) gibbs.Problem {
	p.Start, p.Versus = start, versus
	return p
}

func upTo(steps int64) Options { return Options{Epsilon: 1e-5, Steps: steps} }

func solve(t *testing.T, p gibbs.Problem, o Options) *Result {
	t.Helper()
	r, err := Solve(t.Context(), p, o)
	if err != nil {
		t.Fatalf("%v: %v", p, err)
	}
	return r
}

func last(r *Result) Row { return r.Curve[len(r.Curve)-1] }

func near(t *testing.T, what any, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%v: got %.15g, want %.15g within %.2g", what, got, want, tolerance)
	}
}

func slow(t *testing.T, isSlow bool) {
	t.Helper()
	if isSlow && testing.Short() {
		t.Skip("slow")
	}
}

// The reference values come from a separate tensor-product quadrature.
func TestReference(t *testing.T) {
	var cases []struct {
		gibbs.Problem
		Name       string
		TV         map[int64]float64
		Lambda2    float64
		MixingTime int64   `json:"mixing_time"`
		Log10TV    float64 `json:"log10_tv_at_1050000"`
	}
	data, err := os.ReadFile("testdata/reference.json")
	if err := errors.Join(err, json.Unmarshal(data, &cases)); err != nil || len(cases) != 4 {
		t.Fatal(len(cases), err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			slow(t, c.Depth() == 4)
			r := solve(t, c.Problem, upTo(1050000))
			for step, want := range c.TV {
				got := float64(r.Curve[step-1].TV)
				near(t, step, got, want, min(r.Error, 1e-8*want))
			}
			near(t, "error", r.Error, 0, 1e-7)
			near(t, "rate", r.Rate.Value, c.Lambda2, min(r.Rate.Error, 1e-8))
			near(t, "far tail", float64(last(r).Log10TV), c.Log10TV, min(r.Log10Error, 1e-4))
			near(t, "mixing time", float64(*r.MixingTime.Estimate), float64(c.MixingTime), 0)
			if tv := float64(last(r).TV); !math.IsNaN(tv) {
				t.Errorf("a distance below the range of float64 is given as %v", tv)
			}
		})
	}
}

func TestHorizon(t *testing.T) {
	for _, c := range []struct {
		Options
		last, mixingTime int64
	}{
		{upTo(0), 18, 18},
		{upTo(17), 17, 0},
		{upTo(18), 18, 18},
		{Options{Epsilon: 1e-5, At: []int64{12345, 777}}, 12345, 18},
		{Options{Epsilon: 0.9}, 1, 1},
	} {
		r := solve(t, problem(1, 2, 1, 2, 3, 4), c.Options)
		var mixingTime int64
		if r.MixingTime.Estimate != nil {
			mixingTime = *r.MixingTime.Estimate
		}
		if last(r).T != c.last || mixingTime != c.mixingTime {
			t.Errorf("%+v: ends at %d with mixing time %d", c, last(r).T, mixingTime)
		}
		for _, step := range c.At {
			if !slices.ContainsFunc(r.Curve, func(row Row) bool { return row.T == step }) {
				t.Errorf("no row for step %d", step)
			}
		}
	}
}

// An epsilon that equals the distance at step 7, within its error, leaves steps 7 and 8 possible.
func TestUndeterminedMixingTimeIsARange(t *testing.T) {
	p := problem(1, 2, 1, 2, 3, 4)
	distance := float64(last(solve(t, p, upTo(7))).TV)
	for _, factor := range []float64{1 - 1e-13, 1 + 1e-13} {
		if m := solve(t, p, Options{Epsilon: factor * distance}).MixingTime; m.Estimate != nil || *m.Low != 7 || *m.High != 8 {
			t.Errorf("epsilon is %v times the distance: got %+v", factor, m)
		}
	}
	if m := solve(t, p, Options{Epsilon: 1.001 * distance}).MixingTime; *m.Estimate != 7 || m.Low != nil || m.High != nil {
		t.Errorf("expected the estimate 7 alone, got %+v", m)
	}
}

func TestEqualStarts(t *testing.T) {
	r := solve(t, between(problem(1, 2, 1, 2, 3, 4), []float64{7}, []float64{7}), upTo(3))
	if len(r.Curve) != 3 || last(r).TV != 0 || r.Error != 0 || *r.MixingTime.Estimate != 1 {
		t.Errorf("got %+v", r)
	}
	if _, err := json.Marshal(r); err != nil {
		t.Error(err)
	}
}

// For close starts the distance is proportional to their gap.
func TestCloseStarts(t *testing.T) {
	for _, p := range []gibbs.Problem{problem(2, 3, 1, 2, 3), problem(1, 2, 1, 2, 3, 4), problem(2, 3, 11, 12, 13, 14, 15)} {
		if p.Depth() == 4 && testing.Short() {
			continue
		}
		perGap := func(gap float64) float64 {
			q := between(p, slices.Clone(p.Start), slices.Clone(p.Start))
			q.Start[0], q.Versus[0] = 1-gap, 1+gap
			return float64(last(solve(t, q, upTo(2))).TV) / gap
		}
		near(t, p, perGap(0x1p-52)/perGap(0x1p-11), 1, 1e-6)
	}
}

func TestRefusals(t *testing.T) {
	good := problem(1, 2, 1, 2, 3, 4)
	for _, c := range []struct {
		gibbs.Problem
		Options
		cause string
	}{
		{problem(0, 1, 1, 1, 1), upTo(0), "x"},
		{problem(1, math.Inf(1), 1, 1, 1), upTo(0), "b"},
		{problem(1, 1, 1, math.NaN(), 1), upTo(0), "a2"},
		{problem(1, 1, 1, 1, 1, 1, 1, 1), upTo(0), "depth is 5"},
		{between(good, []float64{-1}, nil), upTo(0), "start"},
		{between(good, []float64{1}, []float64{1, 1}), upTo(0), "versus"},
		{good, Options{}, "epsilon"},
		{good, upTo(-1), "steps"},
		{problem(1e200, 1e200, 1, 2, 3), upTo(0), "forgets"},
		{problem(1, 0.001, 1, 2, 3, 0.001, 0.001), upTo(0), "long tails"},
	} {
		_, err := Solve(t.Context(), c.Problem, c.Options)
		if _, isInput := errors.AsType[*input.Error](err); !isInput || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

// A fuse is a context that ends once it has been consulted so many times.
type fuse struct {
	context.Context
	left int
}

func (f *fuse) Err() error {
	if f.left--; f.left < 0 {
		return context.Canceled
	}
	return nil
}

// The context is consulted after each million multiply-adds, so counting the
// consultations after it has ended measures the work done since.
func TestCancellation(t *testing.T) {
	for _, p := range []gibbs.Problem{problem(1, 1, 3, 2e5, 3), problem(1, 1, 3, 2e5, 2e5, 3), problem(2, 3, 1, 2, 3, 4, 5)} {
		for checks := 0; checks < 50; checks = 3*checks + 1 {
			ctx := &fuse{t.Context(), checks}
			if _, err := Solve(ctx, p, upTo(0)); !errors.Is(err, context.Canceled) || ctx.left < -10 {
				t.Errorf("%v, after %d checks: got %v, %d checks late", p, checks, err, -ctx.left)
			}
		}
	}
}
