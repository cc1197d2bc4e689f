package exact

import (
	"context"
	"math"
	"math/bits"

	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
)

// powerCache reaches any step through the powers of steps 1, 2, 4, ….
type powerCache struct {
	ctx        context.Context
	matrix     *matrix.Matrix
	squares    []*power
	splitCount int // the products that were repeated in two halves
}

func (c *powerCache) getSquare(level int) *power {
	for len(c.squares) <= level {
		last := len(c.squares) - 1
		c.squares = append(c.squares, c.multiplyBySquare(c.squares[last], last))
	}
	return c.squares[level]
}

// multiplyBySquare advances p by 2^level steps. Across a cutoff the product is far
// smaller than its factors, and cancellation takes as many digits. It is then
// repeated in two halves, within a budget of a few seconds for the whole curve.
func (c *powerCache) multiplyBySquare(p *power, level int) *power {
	const maxCancellation = 1e3
	square := c.getSquare(level)
	product := p.multiplyDense(c.ctx, square)
	maxSplitCount := 8 + 2e10/math.Pow(float64(len(square.rows)+64), 3)
	cancellation := math.Exp(p.boundLogNorm() + square.boundLogNorm() - product.boundLogNorm())
	if level == 0 || p.isUnresolved() || !(cancellation > maxCancellation) || float64(c.splitCount) >= maxSplitCount {
		return product
	}
	c.splitCount++
	return c.multiplyBySquare(c.multiplyBySquare(p, level-1), level-1)
}

// prefersSparseSteps reports whether stepCount sparse products cost less than a dense one.
func (c *powerCache) prefersSparseSteps(stepCount int64) bool {
	// In a dense product's multiplications for one cell: the cost of a step, and of each entry of a row.
	const perStep, perEntry = 150, 10
	stateCount := c.matrix.States()
	return stepCount <= int64(stateCount/(perStep+perEntry*len(c.matrix.Targets)/stateCount))
}

// computeLevel is the exponent of the largest power of two within stepCount.
func computeLevel(stepCount int64) int { return bits.Len64(uint64(stepCount)) - 1 }

// advanceTo returns the power of step t, from an earlier one.
func (c *powerCache) advanceTo(p *power, t int64) *power {
	restartIsCheaper := c.splitCount == 0 && !c.prefersSparseSteps(t-p.t) && bits.OnesCount64(uint64(t)) <= bits.OnesCount64(uint64(t-p.t))
	if p.t == 0 || restartIsCheaper {
		p = c.getSquare(computeLevel(t))
	}
	for p.t < t && !c.prefersSparseSteps(t-p.t) {
		p = c.multiplyBySquare(p, computeLevel(t-p.t))
	}
	for p.t < t {
		p = p.multiplySparse(c.matrix)
	}
	if t == 1<<len(c.squares) {
		c.squares = append(c.squares, p)
	}
	return p
}

// findCrossing returns the first power after p whose distance satisfies isReached,
// as that of step end does. No row's distance ever rises, so the crossing comes no
// sooner than that of a few rows, and usually then.
func (c *powerCache) findCrossing(p *power, starts []int, end int64, isReached func(int64, distance) bool) *power {
	// bisect returns the last power before step end that does not satisfy isReached.
	bisect := func(p *power, starts []int, end int64) *power {
		for end-p.t > 1 {
			middle := c.multiplyBySquare(p, computeLevel(end-p.t-1))
			if isReached(middle.t, middle.measureDistance(starts)) {
				end = middle.t
			} else {
				p = middle
			}
		}
		return p
	}
	subset, subsetStarts := p.selectRows(starts)
	p = c.advanceTo(p, bisect(subset, subsetStarts, end).t+1)
	if p.t == end || isReached(p.t, p.measureDistance(starts)) {
		return p
	}
	p = bisect(p, starts, end)
	return c.advanceTo(p, p.t+1)
}

// excitesSlowestMode reports whether the distance from starts is still resolved, in
// units of Δ(t), long after the faster modes have decayed. It then has Δ(t)'s rate.
func (c *powerCache) excitesSlowestMode(starts []int) bool {
	const maxLogScale = -1e5
	p := c.squares[len(c.squares)-1]
	for _, square := range c.squares {
		if square.logScale <= maxLogScale {
			p = square
			break
		}
	}
	for p.logScale > maxLogScale && p.t < 1<<61 {
		p = p.multiplyDense(c.ctx, p)
	}
	return p.logScale <= maxLogScale && p.measureDistance(starts).isResolved()
}

// boundSecondModulus bounds the spectral radius of P − Π by the norms of its powers.
func (c *powerCache) boundSecondModulus() float64 {
	c.getSquare(len(c.squares) + 1) // beyond the mixing time
	logBound := 0.0
	for _, square := range c.squares {
		logBound = min(logBound, square.boundLogNorm()/float64(square.t))
	}
	return math.Exp(logBound)
}
