package study

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/internal/workers"
	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// Options say how a study is run. They never change a result, and the zero value
// holds the defaults.
type Options struct {
	Threads   int           // for all cases together
	Kernel    string        // replaces those of the cases
	SaveEvery time.Duration // between two saves of a case's progress
	Wait      time.Duration // for another writer to end
	// AcceptChanges allows a study that lacks cases on which work was done.
	AcceptChanges bool

	// Progress counts guessed microseconds of work; see [engine.Options.Progress].
	Progress func(engine.Progress)
	// Notify is told of failed cases and damaged files, perhaps concurrently.
	Notify func(message string)
}

func (o Options) notify(message string) {
	if o.Notify != nil {
		o.Notify(message)
	}
}

// complete fills in the defaults and checks the rest.
func (o *Options) complete() error {
	o.Threads = cmp.Or(o.Threads, min(runtime.GOMAXPROCS(0), engine.MaxThreads))
	o.SaveEvery = cmp.Or(o.SaveEvery, SaveEvery)
	_, err := kernels.Select(cmp.Or(o.Kernel, "auto"))
	return cmp.Or(err, checkSaveEvery(o.SaveEvery), input.Between("threads", o.Threads, 1, engine.MaxThreads))
}

// Store makes s the study of dir, without running it.
func Store(ctx context.Context, dir string, s *Study, o Options) error {
	if err := o.complete(); err != nil {
		return err
	}
	d, err := enter(ctx, dir, s, "store", false, o)
	if err == nil {
		d.leave()
	}
	return err
}

// Run runs the unfinished cases of s in dir and writes the results. A nil s is the
// study that dir holds. If ctx ends first, the progress is saved and the results
// so far are written. A case's failure is no error, but is in the status.
func Run(ctx context.Context, dir string, s *Study, o Options) (*Status, error) {
	r, err := begin(ctx, dir, s, "run", whole, o)
	if err != nil {
		return nil, err
	}
	defer r.leave()
	if err := r.runQueue(ctx); err != nil {
		return nil, err
	}
	return r.export()
}

// Outcome counts what became of a shard's cases.
type Outcome struct{ Cases, Done, Failed int }

// RunShard is like [Run] for one shard's share, and leaves the results to [Merge].
func RunShard(ctx context.Context, dir string, s *Study, shard Shard, o Options) (Outcome, error) {
	r, err := begin(ctx, dir, s, shard.label(), shard, o)
	if err != nil {
		return Outcome{}, err
	}
	defer r.leave()
	if err := r.journal.write(nil); err != nil { // tells a merge how many shards there are
		return Outcome{}, err
	}
	err = r.runQueue(ctx)
	return r.outcome, err
}

// Plan runs the pilots of the cases that exceed one of the given number of shards.
// It only saves work: several shards would otherwise run each. The pilots of
// smaller cases are left to the shards, which run them side by side.
func Plan(ctx context.Context, dir string, s *Study, shards int, o Options) (Outcome, error) {
	r, err := begin(ctx, dir, s, "plan", Shard{1, shards}, o)
	if err != nil {
		return Outcome{}, err
	}
	defer r.leave()
	oneShard := r.study.divisibleCost() / float64(shards)
	r.queue = slices.DeleteFunc(r.queue, func(a assignment) bool { return a.owner != everyShard || a.Cost <= oneShard })
	r.outcome = Outcome{Cases: len(r.queue)}
	err = r.work(ctx, func(ctx context.Context, _ assignment, t *task, _ *caseFiles) (bool, error) {
		err := t.plan(ctx, true)
		return ctx.Err() == nil, err
	})
	return r.outcome, err
}

const mergeWriter = "merge"

// runner is one writer's work in a directory.
type runner struct {
	*directory
	Options
	writer  string
	shard   Shard
	earlier *outcomes // of the runs before this one
	journal *journal
	meter   *engine.Meter

	mutex   sync.Mutex
	queue   []assignment
	active  []*Case
	outcome Outcome
}

func begin(ctx context.Context, dir string, s *Study, writer string, shard Shard, o Options) (*runner, error) {
	if !shard.valid() {
		return nil, input.Errorf("there is no shard %d of %d; shards must be from 1 to %d", shard.Number, shard.Count, MaxShards)
	}
	if err := o.complete(); err != nil {
		return nil, err
	}
	d, err := enter(ctx, dir, s, writer, writer == "run", o)
	if err != nil {
		return nil, err
	}
	fingerprint := d.study.fingerprint()
	outcomes, err := d.readJournals(func(name string) bool {
		other, _ := shardOfFile(name)
		return !shard.sibling(other) || !strings.Contains(name, fingerprint)
	})
	if err != nil {
		d.leave()
		return nil, err
	}
	r := &runner{directory: d, Options: o, writer: writer, shard: shard, earlier: outcomes, journal: newJournal(dir, fingerprint+"."+writer)}
	for _, a := range shard.share(d.study) {
		if r.outcome.Cases++; outcomes.of[a.ID].kind == finished {
			r.outcome.Done++
		} else {
			r.queue = append(r.queue, a)
		}
	}
	if len(r.queue) > 0 {
		for _, note := range slices.Concat(d.flawNotes(), d.listRestartNotes(outcomes)) {
			o.notify(note)
		}
	}
	return r, nil
}

// runQueue runs the queued cases. It first cancels their earlier failures, whose
// causes may be gone, so that only a failure of this run is reported.
func (r *runner) runQueue(ctx context.Context) error {
	for _, a := range r.queue {
		if r.earlier.of[a.ID].kind == failed {
			_ = r.journal.add(retried, a.ID, nil) // the next write or the close returns the error
		}
	}
	return r.work(ctx, r.runCase)
}

// action carries a case forward, and reports whether the runner's part is done.
type action func(context.Context, assignment, *task, *caseFiles) (done bool, err error)

// work takes the queue's cases one to a thread. It stops at an error of storage.
func (r *runner) work(ctx context.Context, act action) error {
	total := 0.0
	for _, a := range r.queue {
		total += r.weight(a)
	}
	r.meter = engine.NewMeter(func(p engine.Progress) {
		// Pilots count for nothing, and so distort an early forecast.
		if p.Pilot = p.Elapsed < 30*time.Second && p.Done < p.Total/3; r.Progress != nil {
			r.Progress(p)
		}
	})
	r.meter.Stage(false, total)

	group, ctx := workers.WithContext(ctx)
	for range min(r.Threads, len(r.queue)) {
		group.Go(func() error {
			for a := r.next(nil); a.Case != nil && ctx.Err() == nil; a = r.next(a.Case) {
				if err := r.attempt(ctx, a, act); err != nil {
					return err
				}
			}
			return nil
		})
	}
	ended, wait := workers.Start(group.Wait)
	for ticks := time.Tick(r.SaveEvery); ; {
		select {
		case <-ticks:
			_ = r.journal.sync() // the next write or the close returns the error
		case <-ended:
			if err := cmp.Or(wait(), r.journal.close()); err != nil {
				return fmt.Errorf("%w; the work saved so far is intact, and the same command resumes it", err)
			}
			return nil
		}
	}
}

// weight is the runner's part of a case in guessed microseconds.
func (r *runner) weight(a assignment) float64 {
	if a.owner == everyShard {
		return 1e6 * a.Cost / float64(r.shard.Count)
	}
	return 1e6 * a.Cost
}

// next exchanges a case that is over for one from the queue, if any is left.
func (r *runner) next(over *Case) (a assignment) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.active = slices.DeleteFunc(r.active, func(c *Case) bool { return c == over })
	if len(r.queue) > 0 {
		a, r.queue = r.queue[0], r.queue[1:]
		r.active = append(r.active, a.Case)
	}
	return a
}

// threadsOf divides the threads among the cases, once there are few.
func (r *runner) threadsOf(c *Case) int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	cases := min(r.Threads, len(r.active)+len(r.queue))
	return (r.Threads + cases - 1 - slices.Index(r.active, c)) / cases
}

// attempt acts on one case, and records its failure.
func (r *runner) attempt(ctx context.Context, a assignment, act action) error {
	counted := 0.0
	count := func(share float64) {
		step := max(0, int64((share-counted)*r.weight(a)))
		counted = max(counted, share)
		r.meter.Add(step)
	}
	files := r.openCaseFiles(a.Case, whole)
	if a.owner == everyShard {
		files.share = r.shard
	}
	t := &task{keeper: files, saveEvery: r.SaveEvery, meter: engine.NewMeter(func(p engine.Progress) {
		if !p.Pilot && p.Total > 0 {
			count(min(1, p.Done/p.Total))
		}
	})}
	done, err := func() (done bool, err error) {
		defer func() {
			if fault := recover(); fault != nil {
				err = failure{fmt.Errorf("a fault in lockstep: %v", fault)}
			}
		}()
		if t.job, err = a.job(r.Kernel); err != nil {
			return false, failure{err}
		}
		t.threads = func() int { return min(r.threadsOf(a.Case), t.job.Threads()) }
		return act(ctx, a, t, files)
	}()
	count(1)

	r.mutex.Lock()
	defer r.mutex.Unlock()
	if _, ok := errors.AsType[failure](err); ok {
		if errors.Is(err, ctx.Err()) { // it was only stopped
			return nil
		}
		r.outcome.Failed++
		r.Options.notify(fmt.Sprintf("case %s failed: %v", a.Title(), err))
		if r.writer == mergeWriter { // the saved work is unaffected, and a later merge can succeed
			return nil
		}
		message, _ := json.Marshal(err.Error()) // a string always has a JSON form
		return r.journal.add(failed, a.ID, message)
	}
	if done && err == nil {
		r.outcome.Done++
	}
	return err
}

func (r *runner) runCase(ctx context.Context, a assignment, t *task, files *caseFiles) (bool, error) {
	if a.owner == everyShard {
		return t.runShare(ctx, func(plan engine.Plan) engine.Span { return r.shard.blocks(a.ID, plan) })
	}
	result, err := t.finish(ctx)
	if err != nil || !result.Completed() && ctx.Err() != nil {
		return false, err
	}
	if _, hasPartial := r.earlier.partials[a.ID]; hasPartial && job.IsEmpty(result) {
		return false, nil
	}
	return result.Completed(), r.record(result, files)
}

// record puts a result in the journal.
func (r *runner) record(result job.Result, files *caseFiles) error {
	body, err := json.Marshal(result)
	if err != nil {
		return failure{err}
	}
	if !result.Completed() {
		return r.journal.add(stopped, files.studyCase.ID, body)
	}
	if err := r.journal.add(finished, files.studyCase.ID, body); err != nil {
		return err
	}
	return files.clear(r.journal)
}
