package coupling

import (
	"math"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/random"
)

// The columns of a tally. All but lagsColumn are filled in the first row only.
const (
	pairsColumn   = iota // counts the pairs that were started
	timeColumn           // the coupled steps τ of the pairs that met
	overdueColumn        // counts those that ran out of patience
	stirredColumn        // counts the blocks in which two copies differed during the lag
	lagsColumn           // ⌈(τ − t)/lag⌉, of the pairs with τ > t
	// For each name in turn: the pairs' unbiased estimates, and their squared
	// deviations from the mean of their block.
	meanColumn
)

// initialLagsRow is the row in which timeColumn holds ⌈τ/lag⌉, the score of step 0.
const initialLagsRow = 1

// Finish scores the block once its pairs need no more steps.
func (b *batch[S]) Finish(_ *random.Stream, tally *engine.Tally) bool {
	if !b.finished() {
		return false
	}
	if len(b.xs) == 0 {
		return true
	}
	for _, time := range b.times {
		tally.Row(0)[timeColumn].Merge(engine.Observe(float64(time)))
	}
	if b.apart == 0 && b.Length > 0 {
		for name := range b.chain.Names {
			b.scoreMean(name, tally.Row(0)[meanColumn+2*name:])
		}
	}
	tally.Row(0)[overdueColumn].Count = int64(b.apart)
	if b.stirred {
		tally.Row(0)[stirredColumn].Count = 1
	}
	times := b.times
	for range b.apart {
		times = append(times, b.Patience+1) // the least that it can be
	}
	tally.Extend(initialLagsRow + 1)
	tally.Row(initialLagsRow)[timeColumn] = b.scoreLags(times, 0)
	for row, t := range b.steps {
		for len(times) > 0 && times[0] <= t {
			times = times[1:]
		}
		if len(times) == 0 {
			break
		}
		tally.Extend(row + 1)
		tally.Row(row)[lagsColumn] = b.scoreLags(times, t)
	}
	return true
}

// scoreLags returns the moments of ⌈(τ − t)/lag⌉ over some times τ > t.
func (b *batch[S]) scoreLags(times []int64, t int64) engine.Moments {
	var sum, squares float64
	for _, time := range times {
		lags := math.Ceil(float64(time-t) / float64(b.Lag))
		sum, squares = sum+lags, squares+float64(lags*lags)
	}
	return engine.FromSums(len(times), sum, squares)
}

// scoreMean scales the estimates by a power of two, so that their fourth powers
// neither overflow nor vanish.
func (b *batch[S]) scoreMean(name int, cells []engine.Moments) {
	names, pairs, largest := len(b.chain.Names), len(b.xs), 0x1p-1000
	for i := name; i < len(b.sums); i += names {
		largest = max(largest, math.Abs(b.sums[i]))
	}
	_, scale := math.Frexp(largest)
	unit := math.Ldexp(1, -scale) / float64(b.Length)

	// Offsets from the first estimate lose no digits to a large mean.
	first := float64(b.sums[name] * unit)
	var offset, squares, fourths float64
	for i := name; i < len(b.sums); i += names {
		offset += float64(b.sums[i]*unit) - first
	}
	mean := first + offset/float64(pairs)
	for i := name; i < len(b.sums); i += names {
		deviation := float64(b.sums[i]*unit) - mean
		square := float64(deviation * deviation)
		squares, fourths = squares+square, fourths+float64(square*square)
	}
	cells[0] = engine.Moments{Count: int64(pairs), Mean: mean, Squares: squares, Scale: int64(scale)}
	cells[1] = engine.FromSums(pairs, squares, fourths)
	cells[1].Scale = 2 * int64(scale)
}
