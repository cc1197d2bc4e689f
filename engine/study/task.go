package study

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/atomicfile"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/job"
)

// SaveEvery is the usual time between two saves of a case's progress.
const SaveEvery = 10 * time.Second

func checkSaveEvery(interval time.Duration) error {
	if interval < time.Millisecond {
		return input.Errorf("save-every is %v; it must be at least 1ms", interval)
	}
	return nil
}

// progress is the saved work of one share of a case.
type progress struct {
	Design    string  `json:"design"` // its digest
	Ledger    []byte  `json:"ledger"`
	Done      float64 `json:"done"` // of the whole case, from 0 to 1
	Seconds   float64 `json:"seconds"`
	PairSteps int64   `json:"pair_steps"`
	// Partial is the result of the ledger, for builds that cannot read its tallies.
	Partial json.RawMessage `json:"partial,omitempty"`

	own bool // the task's next save replaces it
}

// keeper stores the unfinished work of one case.
type keeper interface {
	// load returns a nil design if there is none.
	load() (design []byte, saved []progress, err error)
	// saveDesign returns errOutrun if another writer was first.
	saveDesign(design []byte) error
	saveProgress(progress) error
	// restart keeps the stored work under another name, so that load finds none.
	restart(cause error) error
}

var errOutrun = errors.New("another writer has stored its design")

// isInUse is a variable so that tests can act as Windows.
var isInUse = atomicfile.IsInUse

// failure is an error of a case, rather than of its storage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// task carries one job forward from its stored progress.
type task struct {
	job       *job.Job
	keeper    keeper
	saveEvery time.Duration
	meter     *engine.Meter
	threads   func() int // its present share of them

	design   *job.Design
	digest   string // of the design, once it is stored
	ledger   *engine.Ledger
	own, all progress // the time and steps of earlier runs
}

// restore loads what is stored, and reports whether that includes a design.
func (t *task) restore() (bool, error) {
	design, saved, err := t.keeper.load()
	if design == nil || err != nil {
		return false, err
	}
	loaded, err := t.job.LoadDesign(design)
	if err != nil {
		return false, t.keeper.restart(err)
	}
	ledger, designDigest := loaded.NewLedger(), digest(design)
	saved = slices.DeleteFunc(saved, func(p progress) bool { return p.Design != designDigest }) // of another pilot's plan
	for _, p := range saved {
		if err := ledger.Merge(p.Ledger); err != nil {
			return false, t.keeper.restart(err)
		}
	}
	t.design, t.digest, t.ledger = loaded, designDigest, ledger
	for _, p := range saved {
		t.all.Seconds, t.all.PairSteps = t.all.Seconds+p.Seconds, t.all.PairSteps+p.PairSteps
		if p.own {
			t.own = p
		}
	}
	return true, nil
}

// plan restores the design or runs the pilot. A new design is stored at once if
// it is shared or was slow to make, and otherwise with the first progress.
func (t *task) plan(ctx context.Context, shared bool) error {
	if stored, err := t.restore(); stored || err != nil {
		return err
	}
	began := time.Now()
	design, err := t.job.WithThreads(t.threads()).Design(ctx, t.meter)
	if err != nil {
		return failure{err}
	}
	t.design, t.ledger = design, design.NewLedger()
	if ctx.Err() == nil && (shared || time.Since(began) >= t.saveEvery/10) {
		return t.storeDesign()
	}
	return nil
}

// storeDesign stores the design, or turns to the one that is already stored.
func (t *task) storeDesign() error {
	design, err := t.design.MarshalBinary()
	if err != nil {
		return failure{err}
	}
	if err = t.keeper.saveDesign(design); !errors.Is(err, errOutrun) {
		t.digest = digest(design)
		return err
	}
	stored, err := t.restore()
	if !stored && err == nil { // a merge has just cleared it away
		return t.storeDesign()
	}
	return err
}

// run works on a share of the blocks until it is done or ctx ends, and saves as
// it goes. It asks for its threads anew at growing intervals.
func (t *task) run(ctx context.Context, share func(engine.Plan) engine.Span) (done bool, err error) {
	t.meter.Stage(false, t.ledger.Left(share(t.design.Plan)))
	due := time.Now().Add(t.saveEvery)
	for slice := t.saveEvery / 64; ; slice = min(2*slice+1, t.saveEvery) {
		running, cancel := context.WithTimeout(ctx, min(slice, time.Until(due)))
		done, err = t.ledger.Run(running, share(t.design.Plan), t.threads(), t.meter)
		cancel()
		switch {
		case err != nil:
			return false, failure{err}
		case done:
			return true, nil
		case ctx.Err() != nil:
			return false, t.save(share)
		case time.Until(due) <= 0:
			if err := t.save(share); err != nil && !isInUse(err) { // the next save retries
				return false, err
			}
			due = time.Now().Add(t.saveEvery)
		}
	}
}

func (t *task) save(share func(engine.Plan) engine.Span) error {
	if t.digest == "" {
		if err := t.storeDesign(); err != nil {
			return err
		}
	}
	ledger, err := t.ledger.MarshalBinary()
	if err != nil {
		return failure{err}
	}
	var partial json.RawMessage
	if result := t.result(false); !job.IsEmpty(result) {
		partial, _ = json.Marshal(result) // the ledger is worth saving without it
	}
	blocks, run := share(t.design.Plan), t.meter.RunInfo("", 0)
	return t.keeper.saveProgress(progress{
		Design: t.digest, Ledger: ledger, Partial: partial,
		Done:    (t.design.NewLedger().Left(blocks) - t.ledger.Left(blocks)) / t.design.Plan.PairSteps(),
		Seconds: t.own.Seconds + run.Seconds, PairSteps: t.own.PairSteps + run.PairSteps,
	})
}

// result reads all work so far, counting the time and steps of earlier runs.
func (t *task) result(complete bool) job.Result {
	run := t.meter.RunInfo("", t.threads())
	run.Seconds, run.PairSteps = run.Seconds+t.all.Seconds, run.PairSteps+t.all.PairSteps
	return t.design.Result(t.ledger.Tally(), complete, run)
}

// migrateDesign prepares the design for its complete result, once all blocks are
// finished. If ctx ends first, it saves them.
func (t *task) migrateDesign(ctx context.Context) (done bool, err error) {
	switch err := t.design.Migrate(ctx, t.threads()); {
	case err == nil:
		return true, nil
	case ctx.Err() != nil:
		return false, t.save(allBlocks)
	default:
		return false, failure{err}
	}
}

func allBlocks(plan engine.Plan) engine.Span { return plan.Share(0, 1) }

// runShare carries on one shard's part of the job, and saves it for a merge.
func (t *task) runShare(ctx context.Context, share func(engine.Plan) engine.Span) (done bool, err error) {
	if err := t.plan(ctx, true); err != nil || ctx.Err() != nil {
		return false, err
	}
	if t.ledger.Missing(share(t.design.Plan)) == nil {
		return true, nil
	}
	if done, err = t.run(ctx, share); !done {
		return false, err
	}
	return true, t.save(share)
}

// finish carries on the whole job, until ctx ends or its time limit passes. If
// progress cannot be saved, it returns the partial result with the error.
func (t *task) finish(ctx context.Context) (job.Result, error) {
	if !t.job.Simulates() {
		result, err := t.job.WithThreads(t.threads()).Run(ctx, nil)
		if err != nil {
			return nil, failure{err}
		}
		return result, nil
	}
	if limit := t.job.TimeLimit(); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	if err := t.plan(ctx, false); err != nil {
		return nil, err
	}
	var done bool
	var err error
	if ctx.Err() == nil { // or else the pilot may have been cut short
		done, err = t.run(ctx, allBlocks)
	}
	if done {
		done, err = t.migrateDesign(ctx)
	}
	if _, simulationFailed := errors.AsType[failure](err); simulationFailed {
		return nil, err
	}
	return t.result(done), err
}
