package engine

import (
	"bytes"
	"encoding"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/lockstep-mcmc/lockstep/engine/random"
)

// Batch is a model's set of coupled pairs, which advance together. One batch
// serves many blocks in turn. Its path must depend only on the stream, not on
// how the steps are divided between calls.
type Batch interface {
	// Start puts the given number of pairs at step 0.
	Start(stream *random.Stream, pairs int) error
	// Advance takes some steps.
	Advance(stream *random.Stream, steps int64) error
	// Score takes one step, to the given row of the plan, and fills that row's
	// columns, which are empty.
	Score(stream *random.Stream, row int, columns []Moments) error
	// These save and restore all that later steps and scores depend on.
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// Finisher is a [Batch] that may need no more steps before the plan ends, as
// when all its pairs have met.
type Finisher interface {
	// Finish is called before each range of steps, and changes nothing unless it
	// returns true. Then the block is done, and has only the rows that are in
	// tally, to which Finish may append.
	Finish(stream *random.Stream, tally *Tally) bool
}

// Block is one independent unit of a simulation's work. It advances in bounded
// ranges of steps, and can be saved and restored between any two.
type Block struct {
	plan     Plan
	root     *random.Stream
	identity string
	stream   *random.Stream
	batch    Batch

	number   int64
	t        int64
	finished bool // by a Finisher
	tally    Tally
}

// NewBlock returns a block that is ready for [Block.Start] or
// [Block.UnmarshalBinary].
func (s Simulation) NewBlock() *Block {
	return &Block{plan: s.Plan, root: s.Stream, identity: s.Identity, stream: s.Stream.Split(0), batch: s.NewBatch()}
}

// Start makes b the block of the given number, at step 0.
func (b *Block) Start(number int64) error {
	b.number, b.t, b.finished, b.tally = number, 0, false, Tally{Columns: b.plan.Columns}
	if _, early := b.batch.(Finisher); !early {
		b.tally.Grow(b.plan.rowsOf(number))
	}
	b.stream.Reseed(b.root, uint64(number))
	return b.batch.Start(b.stream, b.plan.BlockPairs(number))
}

// Done reports whether the block has scored all its rows.
func (b *Block) Done() bool {
	row := b.tally.Rows()
	return b.finished || row == len(b.plan.Rows) || b.plan.Rows[row].Blocks <= b.number
}

// skipped is the pair-steps of the plan that a [Finisher] made needless.
func (b *Block) skipped() float64 {
	if !b.finished {
		return 0
	}
	return float64(b.plan.Rows[b.plan.rowsOf(b.number)-1].T-b.t) * float64(b.plan.BlockPairs(b.number))
}

// Tally returns the rows scored so far.
func (b *Block) Tally() Tally { return b.tally }

// Advance takes one range of steps, which ends at the next row or earlier, and
// returns its pair-steps. The block must not be done.
func (b *Block) Advance() (pairSteps int64, err error) {
	if finisher, ok := b.batch.(Finisher); ok && finisher.Finish(b.stream, &b.tally) {
		b.finished = true
		return 0, nil
	}
	row, pairs := b.tally.Rows(), b.plan.BlockPairs(b.number)
	steps := min(b.plan.Rows[row].T-1-b.t, RangeSteps(pairs, b.plan.StepCost))
	if steps > 0 {
		err = b.batch.Advance(b.stream, steps)
	} else {
		steps = 1
		b.tally.Extend(row + 1)
		err = b.batch.Score(b.stream, row, b.tally.Row(row))
	}
	b.t += steps
	return steps * int64(pairs), err
}

// blockVersion numbers the format of a saved block.
const blockVersion = 1

type savedBlock struct {
	Version       int
	Number, T     int64
	Finished      bool
	Tally         Tally
	Stream, Batch []byte
	Design        []byte // see [Simulation.hashDesign]
}

// getSimulation returns the block's simulation, without its NewBatch.
func (b *Block) getSimulation() Simulation {
	return Simulation{Plan: b.plan, Stream: b.root, Identity: b.identity}
}

// MarshalBinary saves the block's whole state.
func (b *Block) MarshalBinary() ([]byte, error) {
	stream, streamErr := b.stream.MarshalBinary()
	batch, batchErr := b.batch.MarshalBinary()
	design, designErr := b.getSimulation().hashDesign()
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(savedBlock{blockVersion, b.number, b.t, b.finished, b.tally, stream, batch, design})
	return out.Bytes(), errors.Join(streamErr, batchErr, designErr, err)
}

// UnmarshalBinary restores a block that was saved under the same design.
func (b *Block) UnmarshalBinary(data []byte) error {
	var saved savedBlock
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&saved); err != nil {
		return fmt.Errorf("reading a saved block: %w", err)
	}
	if saved.Version != blockVersion {
		return fmt.Errorf("a saved block has format %d; this release reads format %d", saved.Version, blockVersion)
	}
	if !saved.fits(b.plan) || !b.getSimulation().matchesDesign(saved.Design) {
		return errors.New("a saved block belongs to another plan, seed or design")
	}
	b.number, b.t, b.finished, b.tally = saved.Number, saved.T, saved.Finished, saved.Tally
	return errors.Join(b.stream.UnmarshalBinary(saved.Stream), b.batch.UnmarshalBinary(saved.Batch))
}

// fits reports whether a block of the plan can be in the saved state.
func (s savedBlock) fits(plan Plan) bool {
	if s.Number < 0 || s.Number >= plan.Blocks() || s.Tally.Columns != plan.Columns {
		return false
	}
	row, rows := s.Tally.Rows(), plan.rowsOf(s.Number)
	return row == rows || row < rows && s.T < plan.Rows[row].T
}
