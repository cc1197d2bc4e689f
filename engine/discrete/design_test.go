package discrete_test

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

func chains(t *testing.T) []discrete.Chain {
	t.Helper()
	m := dense(t, []float64{0.9, 0.1, 0}, []float64{0.05, 0.9, 0.05}, []float64{0.02, 0, 0.98})
	return []discrete.Chain{
		discrete.Hypercube{Size: 70}, discrete.Shuffle{Size: 9}, discrete.Shuffle{Size: 9, Versus: rotated(9)},
		discrete.Finite{Matrix: m, Coupling: discrete.Maximal}, discrete.Finite{Matrix: m, Coupling: discrete.Independent, Starts: []int{0}},
	}
}

func TestAStoredDesignGivesOneResultOnAnyThreadsAndKernel(t *testing.T) {
	for _, chain := range chains(t) {
		text := func(r *discrete.Result) string {
			r.Run = engine.RunInfo{}
			text, err := json.Marshal(r)
			check(t, err)
			return string(text)
		}
		want := text(run(t, chain, options(1001)))
		design, err := discrete.NewDesign(chain, options(1001))
		check(t, err)
		var stored bytes.Buffer
		check(t, gob.NewEncoder(&stored).Encode(design))
		design = new(discrete.Design)
		check(t, gob.NewDecoder(&stored).Decode(design))
		for i, threads := range []int{1, 2, 3, 16} {
			kernel := kernels.Available()[i%len(kernels.Available())]
			r, err := engine.Carry(t.Context(), design, kernel, threads, engine.NewMeter(nil))
			check(t, err)
			if text(r) != want {
				t.Errorf("%+v differs on %d threads and %s", chain, threads, kernel.Name)
			}
		}
	}
}

func TestRestoringABlockDoesNotChangeABit(t *testing.T) {
	for _, chain := range chains(t) {
		design, err := discrete.NewDesign(chain, options(200))
		check(t, err)
		simulation := design.Simulation(kernels.Best())
		straight, restored := simulation.NewBlock(), simulation.NewBlock()
		check(t, errors.Join(straight.Start(1), restored.Start(1)))
		for !straight.Done() {
			saved, err := restored.MarshalBinary()
			check(t, err)
			restored = simulation.NewBlock()
			check(t, restored.UnmarshalBinary(saved))
			for _, block := range []*engine.Block{straight, restored} {
				_, err = block.Advance()
				check(t, err)
			}
		}
		if !restored.Done() || !slices.Equal(restored.Tally().Cells, straight.Tally().Cells) {
			t.Errorf("%+v differs after restoring", chain)
		}
	}
}

func TestUnmetPairsAreCounted(t *testing.T) {
	for _, chain := range chains(t) {
		o := options(500)
		o.Steps = 20
		r := run(t, chain, o)
		last := r.Curve[len(r.Curve)-1]
		if last.T != 20 || last.Pairs != 500 || r.Meeting.Unmet < int64(math.Round(500*float64(last.Upper))) || last.Upper < 0.1 || r.Meeting.Low < 15*last.Upper {
			t.Errorf("%+v: last row %+v, meeting %+v", chain, last, r.Meeting)
		}
		if r.Meeting.Mean.Known() || r.Meeting.High.Known() || r.Meeting.Low > 20 || r.MixingTime.ByCoupling != nil {
			t.Errorf("%+v claims too much: %+v, %+v", chain, r.Meeting, r.MixingTime)
		}
	}
}

func TestTooFewPairsDoNotShowEpsilon(t *testing.T) {
	o := engine.Options{Epsilon: 1e-5, Confidence: 0.95, Pairs: 1000, Threads: 1}
	r := run(t, discrete.Hypercube{Size: 10}, o)
	if last := r.Curve[len(r.Curve)-1]; r.MixingTime.ByCoupling != nil || last.Upper != 0 || math.Abs(float64(last.UpperHigh)-0.00368208) > 1e-8 {
		t.Errorf("%+v after %+v", r.MixingTime, last)
	}
	if len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "368887") {
		t.Errorf("notes: %q", r.Notes)
	}
}

func TestARunCancelledBeforehandClaimsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, chain := range chains(t) {
		r, err := discrete.TV(ctx, chain, options(1000))
		check(t, err)
		if r.Complete || len(r.Curve) != 0 || r.Meeting.Mean.Known() {
			t.Errorf("%+v: %+v", chain, r)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	cube, m := discrete.Hypercube{Size: 3}, dense(t, []float64{1})
	with := func(change func(*engine.Options)) engine.Options {
		o := options(10)
		change(&o)
		return o
	}
	for _, c := range []struct {
		chain discrete.Chain
		o     engine.Options
		want  string
	}{
		{discrete.Hypercube{}, options(10), "size is 0"},
		{discrete.Hypercube{Size: 3, Apart: 4}, options(10), "apart is 4"},
		{discrete.Shuffle{Size: 1e6}, options(10), "size is 1000000"},
		{discrete.Shuffle{Size: 3, Versus: []int{0, 1, 1}}, options(10), "once"},
		{discrete.Finite{}, options(10), "matrix is missing"},
		{discrete.Finite{Matrix: m}, options(10), "coupling"},
		{discrete.Finite{Matrix: m, Coupling: discrete.Maximal, Starts: []int{1}}, options(10), "a start is 1"},
		{cube, with(func(o *engine.Options) { o.Epsilon = math.NaN() }), "epsilon is NaN"},
		{cube, with(func(o *engine.Options) { o.Steps = -1 }), "steps is -1"},
		{cube, with(func(o *engine.Options) { o.Pairs, o.Precision = 0, 1e-9 }), "precision 1e-09 needs more than the limit of 1e+13 pairs"},
	} {
		_, err := discrete.TV(t.Context(), c.chain, c.o)
		if refusal := new(input.Error); !errors.As(err, &refusal) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("error %v; want one with %q", err, c.want)
		}
	}
}
