package engine

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Ledger holds the work done on a simulation: the tallies of finished blocks, and
// the blocks under way. It serves checkpoints and shards alike: run some blocks,
// save the ledger, and merge saved ledgers in any order. Once no block is missing,
// the tally has the bits that [Simulation.Run] gives. A Ledger is not safe for
// concurrent use.
type Ledger struct {
	simulation Simulation
	finished   forest
	underway   map[int64]*Block
}

// NewLedger returns a ledger with no work done.
func (s Simulation) NewLedger() *Ledger {
	return &Ledger{simulation: s, underway: map[int64]*Block{}}
}

func (l *Ledger) finish(tree subtree) {
	l.finished.add(tree)
	maps.DeleteFunc(l.underway, func(number int64, _ *Block) bool { return tree.span().holds(number) })
}

// Missing returns those of the blocks that are not finished, in order.
func (l *Ledger) Missing(blocks Span) (missing []Span) {
	next, end := max(blocks.First, 0), min(blocks.End, l.simulation.Plan.Blocks())
	for _, tree := range l.finished {
		if gap := (Span{next, min(tree.first, end)}); gap.First < gap.End {
			missing = append(missing, gap)
		}
		next = max(next, tree.span().End)
	}
	if next < end {
		missing = append(missing, Span{next, end})
	}
	return missing
}

// Left is the pair-steps that the plan still holds for the blocks.
func (l *Ledger) Left(blocks Span) (pairSteps float64) {
	plan := l.simulation.Plan
	for _, span := range l.Missing(blocks) {
		pairSteps += plan.workBefore(span.End) - plan.workBefore(span.First)
	}
	for number, block := range l.underway {
		if blocks.holds(number) {
			pairSteps -= float64(block.t) * float64(plan.BlockPairs(number))
		}
	}
	return pairSteps
}

// Tally returns all rows scored so far, each with its real counts.
func (l *Ledger) Tally() Tally {
	trees := l.finished
	if len(l.underway) > 0 {
		trees = nil
		add := func(tree subtree) {
			tree.tally.Cells = slices.Clone(tree.tally.Cells) // joining changes them
			trees.add(tree)
		}
		for _, tree := range l.finished {
			add(tree)
		}
		for number, block := range l.underway {
			add(subtree{number, 1, block.tally})
		}
	}
	return trees.total(l.simulation.Plan.Columns)
}

// ledgerVersion numbers the format of a saved ledger.
const ledgerVersion = 1

type savedLedger struct {
	Version    int
	Simulation [sha256.Size]byte // the hash of the plan and the stream
	Design     []byte            // see [Simulation.hashDesign]
	Finished   []savedTree
	Underway   [][]byte
}

type savedTree struct {
	First, Size int64
	Cells       []Moments
}

// hashPlan returns the hash of the plan and the stream.
func (s Simulation) hashPlan() ([sha256.Size]byte, error) {
	stream, err := s.Stream.Split(0).MarshalBinary()
	return sha256.Sum256(fmt.Append(stream, s.Plan)), err
}

// hashDesign returns the fingerprint of the plan, the stream and the identity.
func (s Simulation) hashDesign() ([]byte, error) {
	planHash, err := s.hashPlan()
	hash := sha256.Sum256(append(planHash[:], s.Identity...))
	return hash[:], err
}

// matchesDesign reports whether a saved fingerprint is that of s. The field is
// optional in format 1, so an empty fingerprint matches.
func (s Simulation) matchesDesign(fingerprint []byte) bool {
	own, err := s.hashDesign()
	return len(fingerprint) == 0 || err == nil && bytes.Equal(own, fingerprint)
}

// MarshalBinary saves the ledger for [Ledger.Merge].
func (l *Ledger) MarshalBinary() ([]byte, error) {
	planHash, planErr := l.simulation.hashPlan()
	designHash, designErr := l.simulation.hashDesign()
	err := errors.Join(planErr, designErr)
	saved := savedLedger{Version: ledgerVersion, Simulation: planHash, Design: designHash}
	for _, tree := range l.finished {
		saved.Finished = append(saved.Finished, savedTree{tree.first, tree.size, tree.tally.Cells})
	}
	for _, block := range l.underway {
		data, blockErr := block.MarshalBinary()
		saved.Underway, err = append(saved.Underway, data), errors.Join(err, blockErr)
	}
	var out bytes.Buffer
	err = errors.Join(err, gob.NewEncoder(&out).Encode(saved))
	return out.Bytes(), err
}

// Merge adds the work of a saved ledger of the same design. A block that both
// hold counts once. A ledger of another plan, stream or [Simulation.Identity] is an
// error, after which l is unchanged.
func (l *Ledger) Merge(data []byte) error {
	var saved savedLedger
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&saved); err != nil {
		return fmt.Errorf("reading a saved ledger: %w", err)
	}
	if saved.Version != ledgerVersion {
		return fmt.Errorf("a saved ledger has format %d; this release reads format %d", saved.Version, ledgerVersion)
	}
	plan := l.simulation.Plan
	if own, err := l.simulation.hashPlan(); err != nil || own != saved.Simulation ||
		slices.ContainsFunc(saved.Finished, func(t savedTree) bool { return !t.fits(plan) }) {
		return errors.Join(errors.New("a saved ledger belongs to another plan or seed"), err)
	}
	if !l.simulation.matchesDesign(saved.Design) {
		return errors.New("a saved ledger belongs to another design: the chain, its starts or the estimator differ")
	}
	blocks := make([]*Block, len(saved.Underway))
	for i, data := range saved.Underway {
		blocks[i] = l.simulation.NewBlock()
		if err := blocks[i].UnmarshalBinary(data); err != nil {
			return err
		}
	}

	for _, tree := range saved.Finished {
		l.finish(subtree{tree.First, tree.Size, Tally{plan.Columns, tree.Cells}})
	}
	for _, block := range blocks {
		number := block.number
		if own := l.underway[number]; (own == nil || own.t < block.t) && !l.finished.covers(Span{number, number + 1}) {
			l.underway[number] = block
		}
	}
	return nil
}

func (t savedTree) fits(plan Plan) bool {
	aligned := t.Size > 0 && t.Size&(t.Size-1) == 0 && t.First >= 0 && t.First%t.Size == 0
	return aligned && t.Size <= plan.Blocks()-t.First &&
		len(t.Cells)%plan.Columns == 0 && len(t.Cells) <= plan.rowsOf(t.First)*plan.Columns
}
