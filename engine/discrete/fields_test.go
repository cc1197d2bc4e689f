package discrete_test

import (
	"math"
	"strings"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/exact"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

func TestRateIsThatOfTheDistance(t *testing.T) {
	farTail := exact.Options{Epsilon: 1e-5, Steps: 100}
	cube, err := exact.Hypercube(t.Context(), 4, farTail)
	check(t, err)
	deck, err := exact.Shuffle(t.Context(), 5, farTail)
	check(t, err)
	measureRate := func(r *exact.Result) float64 { return math.Sqrt(float64(r.Curve[99].TV / r.Curve[97].TV)) }
	for _, c := range []struct {
		chain    discrete.Chain
		expected float64
	}{
		{discrete.Hypercube{Size: 4}, measureRate(cube)},
		{discrete.Hypercube{Size: 4, Apart: 1}, 0.75},
		{discrete.Shuffle{Size: 5}, measureRate(deck)},
		{discrete.Shuffle{Size: 3, Versus: []int{0, 1, 2}}, 0},
	} {
		if rate := run(t, c.chain, options(100)).Rate; !within(c.expected, engine.Number(rate.Low), engine.Number(rate.High)) {
			t.Errorf("%+v has the rate %+v; expected %v", c.chain, *rate, c.expected)
		}
	}
	if r := run(t, discrete.Finite{Matrix: newLazyCycle(t, 5), Coupling: discrete.Independent}, options(2000)); r.Rate != nil || r.UpperDecay == nil {
		t.Errorf("a matrix has the rate %v and the decay %v; expected only the decay", r.Rate, r.UpperDecay)
	}
}

func TestPrecisionMetRefersToTheCouplingBound(t *testing.T) {
	o := getDefaultOptions()
	if r := run(t, discrete.Hypercube{Size: 20}, o); !*r.PrecisionMet || len(r.Notes) > 0 {
		t.Errorf("precision_met is %v, with notes %q", *r.PrecisionMet, r.Notes)
	}
	// One block of the plan is too few pairs.
	design, err := discrete.NewDesign(discrete.Hypercube{Size: 20}, o)
	check(t, err)
	ledger := design.Simulation(kernels.Best()).NewLedger()
	_, err = ledger.Run(t.Context(), engine.Span{End: 1}, 1, nil)
	check(t, err)
	if r := design.Result(ledger.Tally(), false); *r.PrecisionMet || !strings.Contains(strings.Join(r.Notes, ""), "precision 0.001 is not met") {
		t.Errorf("precision_met is %v, with notes %q", *r.PrecisionMet, r.Notes)
	}
}

func TestMixingTimeIsZeroOnlyWithinEpsilonAtStepZero(t *testing.T) {
	m := dense(t, []float64{0.99, 0.01}, []float64{0.09, 0.91}) // π = (0.9, 0.1)
	newFinite := func(starts ...int) discrete.Chain {
		return discrete.Finite{Matrix: m, Coupling: discrete.Maximal, Starts: starts}
	}
	for _, c := range []struct {
		chain           discrete.Chain
		initialDistance float64
	}{
		{newFinite(0), 0.1},
		{newFinite(1), 0.9},
		{newFinite(1, 1), 0},
		{newFinite(0, 1), 1},
		{newFinite(), 1},
		{discrete.Finite{Matrix: dense(t, []float64{1}), Coupling: discrete.Maximal}, 0},
		{discrete.Hypercube{Size: 2}, 0.75},
		{discrete.Hypercube{Size: 2, Apart: 1}, 1},
		{discrete.Shuffle{Size: 1}, 0},
		{discrete.Shuffle{Size: 3}, 5.0 / 6},
		{discrete.Shuffle{Size: 200}, 1},
		{discrete.Shuffle{Size: 3, Versus: []int{0, 1, 2}}, 0},
		{discrete.Shuffle{Size: 3, Versus: rotated(3)}, 1},
	} {
		for _, epsilon := range []float64{0.09, 0.11, 0.74, 0.76, 0.84, 0.91} {
			o := options(64)
			o.Epsilon, o.Steps = epsilon, 3
			mixingTime, expectZero := run(t, c.chain, o).MixingTime, c.initialDistance <= epsilon
			if (*mixingTime.Low == 0) != expectZero || (mixingTime.High != nil && *mixingTime.High == 0) != expectZero {
				t.Errorf("%+v at epsilon %v has the lower bound %d; its distance at step 0 is %v", c.chain, epsilon, *mixingTime.Low, c.initialDistance)
			}
		}
	}
}

func TestLedgersOfDifferentChainsDoNotMerge(t *testing.T) {
	m, other := newLazyCycle(t, 3), dense(t, []float64{0.5, 0.25, 0.25}, []float64{0.25, 0.5, 0.25}, []float64{0.25, 0.5, 0.25})
	o := options(100)
	o.Steps = 5
	var simulations []engine.Simulation
	for _, chain := range []discrete.Chain{
		discrete.Hypercube{Size: 9}, discrete.Hypercube{Size: 10}, discrete.Hypercube{Size: 9, Apart: 2}, discrete.Hypercube{Size: 9, Apart: 3},
		discrete.Shuffle{Size: 3}, discrete.Shuffle{Size: 3, Versus: rotated(3)}, discrete.Shuffle{Size: 3, Versus: []int{1, 0, 2}},
		discrete.Finite{Matrix: m, Coupling: discrete.Maximal, Starts: []int{0}},
		discrete.Finite{Matrix: m, Coupling: discrete.Maximal, Starts: []int{0, 1}},
		discrete.Finite{Matrix: m, Coupling: discrete.Independent, Starts: []int{0, 1}},
		discrete.Finite{Matrix: other, Coupling: discrete.Maximal, Starts: []int{0, 1}},
	} {
		design, err := discrete.NewDesign(chain, o)
		check(t, err)
		simulations = append(simulations, design.Simulation(kernels.Available()[0]), design.Simulation(kernels.Best()))
	}
	for i, simulation := range simulations {
		saved, err := simulation.NewLedger().MarshalBinary()
		check(t, err)
		for j, target := range simulations {
			if err := target.NewLedger().Merge(saved); (err == nil) != (i/2 == j/2) {
				t.Errorf("merging %q into %q gives the error %v", simulation.Identity, target.Identity, err)
			}
		}
	}
}
