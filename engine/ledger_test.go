package engine

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep-mcmc/lockstep/engine/random"
)

// runBriefly runs a share until some rows have been scored, and saves its ledger.
func runBriefly(t rapid.TB, s Simulation, earlier [][]byte, blocks Span, threads int, rows int64) []byte {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var scored atomic.Int64
	s.NewBatch = func() Batch {
		return &toy{onScore: func(int) error {
			if scored.Add(1) == rows {
				cancel()
			}
			return nil
		}}
	}
	ledger := merged(t, s, earlier)
	if _, err := ledger.Run(ctx, blocks, threads, NewMeter(nil)); err != nil {
		t.Fatal(err)
	}
	ledger.Tally() // must change nothing
	saved, err := ledger.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func merged(t rapid.TB, s Simulation, saved [][]byte) *Ledger {
	ledger := s.NewLedger()
	for _, data := range saved {
		if err := ledger.Merge(data); err != nil {
			t.Fatal(err)
		}
	}
	return ledger
}

func TestOverlappingInterruptedSharesChangeNoBit(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		blocks := rapid.Int64Range(1, 90).Draw(r, "blocks")
		s := toySimulation(200, PlanRow{1, blocks}, PlanRow{4, (blocks + 1) / 2}, PlanRow{9, (blocks + 4) / 5})
		want, _ := mustRun(t, s, 1)
		var saved [][]byte
		for range rapid.IntRange(1, 8).Draw(r, "runs") {
			count := rapid.IntRange(1, 7).Draw(r, "count")
			share := s.Plan.Share(rapid.IntRange(0, count-1).Draw(r, "index"), count)
			known := saved[rapid.IntRange(0, len(saved)).Draw(r, "known"):]
			saved = append(saved, runBriefly(r, s, known, share, rapid.IntRange(1, 3).Draw(r, "threads"), rapid.Int64Range(1, 60).Draw(r, "rows")))
		}
		ledger, meter, all := merged(r, s, rapid.Permutation(saved).Draw(r, "order")), NewMeter(nil), s.Plan.Share(0, 1)
		left := ledger.Left(all)
		if done, err := ledger.Run(t.Context(), all, 2, meter); !done || err != nil {
			r.Fatalf("done = %v, error = %v", done, err)
		}
		if got := ledger.Tally(); !slices.Equal(got.Cells, want.Cells) {
			r.Errorf("got %v; an undisturbed run gives %v", got, want)
		}
		if did := meter.RunInfo("", 0).PairSteps; float64(did) != left {
			r.Errorf("finishing took %d pair-steps, but %g were left", did, left)
		}
	})
}

func TestSharesDivideTheWorkEvenly(t *testing.T) {
	plan := Plan{Pairs: 1e6, Rows: []PlanRow{{10, 10_000}, {1000, 500}}}
	next := int64(0)
	for index := range 7 {
		share := plan.Share(index, 7)
		work := plan.workBefore(share.End) - plan.workBefore(share.First)
		if share.First != next || math.Abs(7*work/plan.PairSteps()-1) > 0.02 {
			t.Errorf("share %d is %v, with %g of %g pair-steps", index, share, work, plan.PairSteps())
		}
		next = share.End
	}
	if next != plan.Blocks() {
		t.Errorf("the shares end at block %d", next)
	}
}

func TestALedgerNamesWhatIsMissingAndRefusesStrangers(t *testing.T) {
	s := toySimulation(100, PlanRow{1, 10})
	saved := runBriefly(t, s, nil, Span{3, 7}, 1, -1)
	if got := merged(t, s, [][]byte{saved}).Missing(Span{0, 99}); !slices.Equal(got, []Span{{0, 3}, {7, 10}}) {
		t.Errorf("missing: %v", got)
	}
	reseeded := s
	reseeded.Stream = random.New(2)
	for _, other := range []Simulation{reseeded, toySimulation(101, PlanRow{1, 10})} {
		if other.NewLedger().Merge(saved) == nil {
			t.Error("merged the ledger of another simulation")
		}
	}
}

func TestSavedWorkOfAnotherIdentityIsRejected(t *testing.T) {
	s := toySimulation(100, PlanRow{1, 10}, PlanRow{3, 10})
	s.Identity = "start 1"
	block := s.NewBlock()
	if err := block.Start(0); err != nil {
		t.Fatal(err)
	}
	savedBlock, err := block.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	savedLedger := runBriefly(t, s, nil, Span{3, 7}, 1, -1)
	for identity, expected := range map[string]bool{"start 1": true, "start 50": false, "": false} {
		s.Identity = identity
		ledgerErr, blockErr := s.NewLedger().Merge(savedLedger), s.NewBlock().UnmarshalBinary(savedBlock)
		if (ledgerErr == nil) != expected || (blockErr == nil) != expected {
			t.Errorf("identity %q: ledger error %v, block error %v", identity, ledgerErr, blockErr)
		}
	}
}

func FuzzLedger(f *testing.F) {
	s := toySimulation(100, PlanRow{1, 10}, PlanRow{3, 10})
	f.Add(runBriefly(f, s, nil, Span{3, 9}, 1, 7))
	f.Fuzz(func(t *testing.T, data []byte) {
		ledger := s.NewLedger()
		if ledger.Merge(data) != nil {
			return
		}
		ledger.Tally()
		if done, err := ledger.Run(t.Context(), Span{0, 10}, 1, NewMeter(nil)); !done || err != nil || ledger.Tally().Rows() > 2 {
			t.Errorf("done = %v, error = %v, tally %v", done, err, ledger.Tally())
		}
	})
}
