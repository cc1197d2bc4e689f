package coupling_test

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/coupling"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// The file holds what commit e8ae1fc gave for 1024 pairs of this chain: its design, the
// ledger of half the blocks, and the meeting time of all. Never regenerate it.
func TestReleasedDesignAndLedgerResume(t *testing.T) {
	getLaw := func(x *float64) coupling.Normal { return coupling.Normal{Mean: *x / 2, SD: 1} }
	design := &coupling.Design[float64]{Chain: coupling.Chain[float64]{
		Start: func(_ *coupling.Rand, x *float64) { *x = 10 },
		Step:  func(r *coupling.Rand, x *float64) { *x = r.Normal(getLaw(x)) },
		Couple: func(r *coupling.Rand, x, y *float64) bool {
			*x, *y = r.CoupleNormal(getLaw(x), getLaw(y))
			return *x == *y
		},
		Names:   []string{"x"},
		Observe: func(x *float64, values []float64) { values[0] = *x },
	}}
	var stored struct {
		Design, Ledger []byte
		Meeting        engine.MeetingTime
	}
	text, err := os.ReadFile("testdata/e8ae1fc-ledger.json")
	if err = errors.Join(err, json.Unmarshal(text, &stored), gob.NewDecoder(bytes.NewReader(stored.Design)).Decode(design)); err != nil {
		t.Fatal(err)
	}
	simulation := design.Simulation(kernels.Best())
	ledger, allBlocks := simulation.NewLedger(), simulation.Plan.Share(0, 1)
	if err := ledger.Merge(stored.Ledger); err != nil || ledger.Left(allBlocks) != simulation.Plan.PairSteps()/2 {
		t.Fatalf("%g of %g pair-steps are left (%v)", ledger.Left(allBlocks), simulation.Plan.PairSteps(), err)
	}
	complete, err := ledger.Run(t.Context(), allBlocks, 1, nil)
	if result := design.Result(ledger.Tally(), complete); err != nil || !result.Complete || result.Meeting.Mean != stored.Meeting.Mean {
		t.Errorf("the meeting time is %+v, expected %+v (%v)", result.Meeting, stored.Meeting, err)
	}
}
