package engine

import (
	"context"
	"sync"

	"github.com/lockstep-mcmc/lockstep/engine/internal/workers"
	"github.com/lockstep-mcmc/lockstep/engine/random"
)

// Simulation is a plan together with the model that carries it out.
type Simulation struct {
	Plan     Plan
	Stream   *random.Stream // block b draws from Stream.Split(b)
	NewBatch func() Batch   // called once for each thread, perhaps concurrently
	// Identity encodes everything besides Plan and Stream that decides the
	// tallies, such as the chain and its starts. It is the same on every machine.
	Identity string
}

// Run simulates every block and counts the work on meter. The tally is the same
// for any number of threads. If ctx ends first, Run returns the rows scored so
// far, each with its real counts, and complete is false.
func (s Simulation) Run(ctx context.Context, threads int, meter *Meter) (tally Tally, complete bool, err error) {
	ledger := s.NewLedger()
	if complete, err = ledger.Run(ctx, s.Plan.Share(0, 1), threads, meter); err != nil {
		return Tally{}, false, err
	}
	return ledger.Tally(), complete, nil
}

// Run simulates those of the blocks that are not finished, and reports whether
// all are. If ctx ends first, the blocks under way stay in the ledger, and a later
// call carries them on. After an error the ledger must not be used.
func (l *Ledger) Run(ctx context.Context, blocks Span, threads int, meter *Meter) (done bool, err error) {
	queue := &queue{Ledger: l, untaken: l.Missing(blocks)}
	group, ctx := workers.WithContext(ctx)
	for range min(int64(max(threads, 1)), size(queue.untaken)) {
		group.Go(func() error { return queue.work(ctx, meter) })
	}
	err = group.Wait()
	return err == nil && len(l.Missing(blocks)) == 0, err
}

// queue deals out a ledger's missing blocks in order and collects their tallies.
type queue struct {
	mutex sync.Mutex
	*Ledger
	untaken []Span
}

// work runs chunks of blocks until there are none left or ctx ends.
func (q *queue) work(ctx context.Context, meter *Meter) error {
	var (
		block  *Block
		scored forest
	)
	for ctx.Err() == nil {
		chunk, begun := q.take()
		if chunk.First == chunk.End {
			break
		}
		if begun != nil {
			block = begun
		} else if block == nil {
			block = q.simulation.NewBlock()
		}
		var (
			pairSteps int64
			paused    *Block
		)
		for number := chunk.First; number < chunk.End && ctx.Err() == nil; number++ {
			if begun == nil {
				if err := block.Start(number); err != nil {
					return err
				}
			}
			for !block.Done() && ctx.Err() == nil {
				done, err := block.Advance()
				if err != nil {
					return err
				}
				if pairSteps += done; pairSteps*int64(block.plan.StepCost) >= rangeCost {
					meter.Add(pairSteps)
					pairSteps = 0
				}
			}
			if !block.Done() {
				paused = block
				break
			}
			meter.Skip(block.skipped())
			scored.add(subtree{number, 1, block.Tally()})
		}
		meter.Add(pairSteps)
		q.handIn(scored, paused)
		scored = scored[:0]
	}
	return nil
}

// take returns the next chunk of blocks, which is empty when all are taken. A
// block that was begun earlier is a chunk of its own.
func (q *queue) take() (chunk Span, begun *Block) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.untaken) == 0 {
		return Span{}, nil
	}
	next := &q.untaken[0]
	chunk = Span{next.First, next.First + q.simulation.Plan.chunk(*next)}
	for number := range q.underway {
		if chunk.holds(number) {
			chunk.End = max(number, chunk.First+1)
		}
	}
	if next.First = chunk.End; next.First == next.End {
		q.untaken = q.untaken[1:]
	}
	return chunk, q.underway[chunk.First]
}

func (q *queue) handIn(scored forest, paused *Block) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, tree := range scored {
		q.finish(tree)
	}
	if paused != nil {
		q.underway[paused.number] = paused
	}
}
