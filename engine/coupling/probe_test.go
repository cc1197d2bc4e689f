package coupling_test

import (
	"math"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/coupling"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

func TestLedgersOfDifferentChainsDoNotMerge(t *testing.T) {
	type chain = coupling.Chain[[]float64]
	startAt := func(first, second float64) func(*chain) {
		return func(c *chain) { c.Start = func(_ *coupling.Rand, x *[]float64) { *x = []float64{first, second} } }
	}
	base, o := gammaChain(), options(1, 8192)
	startAt(1, 1)(&base)
	o.Steps = 5
	design, err := coupling.NewDesign(t.Context(), base, o, nil)
	ok(t, err)
	ledger := design.Simulation(kernels.Best()).NewLedger()
	_, err = ledger.Run(t.Context(), engine.Span{End: 1}, 1, nil)
	ok(t, err)
	saved, err := ledger.MarshalBinary()
	ok(t, err)

	for name, c := range map[string]struct {
		modify func(*chain)
		isSame bool
	}{
		"the same chain":    {func(*chain) {}, true},
		"last bits":         {startAt(math.Nextafter(1, 0), math.Nextafter(1, 2)), true},
		"start (50, 50)":    {startAt(50, 50), false},
		"start (1.0001, 1)": {startAt(1.0001, 1), false},
		"Step":              {func(c *chain) { c.Step = func(r *coupling.Rand, x *[]float64) { base.Step(r, x); (*x)[0] *= 2 } }, false},
		"Couple": {func(c *chain) {
			c.Couple = func(r *coupling.Rand, x, y *[]float64) bool { return base.Couple(r, y, x) }
		}, false},
		"Observe": {func(c *chain) { c.Observe = func(x *[]float64, values []float64) { values[0] = (*x)[1] } }, false},
		"Names":   {func(c *chain) { c.Names = []string{"second", "first"} }, false},
		"a panic": {func(c *chain) { c.Step = func(*coupling.Rand, *[]float64) { panic("fault") } }, false},
	} {
		modified := *design
		c.modify(&modified.Chain)
		if err := modified.Simulation(kernels.Available()[0]).NewLedger().Merge(saved); (err == nil) != c.isSame {
			t.Errorf("%s: Merge gives the error %v", name, err)
		}
	}
	design.BurnIn++
	if design.Simulation(kernels.Best()).NewLedger().Merge(saved) == nil {
		t.Error("Merge accepts another burn-in")
	}
}
