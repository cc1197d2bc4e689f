// Package pairchain computes the law of the meeting time T of two coupled copies of
// a small chain, from every pair of starts at once and without simulation.
//
// Let Q hold the transition probabilities among the unordered pairs of distinct
// states. Then the vector of P(T > t) by pair of starts is Qᵗ·1.
package pairchain

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lockstep-mcmc/lockstep/engine/discrete/internal/dense"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
)

// measure is a sparse measure on the states.
type measure struct {
	states  []int32
	weights []float64
}

// subtractRows returns the positive part of one row minus another.
func subtractRows(m *matrix.Matrix, minuend, subtrahend int) (excess measure) {
	targets, probabilities := m.Row(minuend)
	for i, to := range targets {
		if weight := probabilities[i] - m.At(subtrahend, int(to)); weight > 0 {
			excess.states, excess.weights = append(excess.states, to), append(excess.weights, weight)
		}
	}
	return excess
}

func (m measure) integrateValues(values []float64) (sum float64) {
	for i, state := range m.states {
		sum += m.weights[i] * values[state]
	}
	return sum
}

// pair is a row of Q: the product of two measures, off its diagonal.
type pair struct {
	x, y         int
	nextX, nextY measure
}

// Chain is the matrix Q. Its pairs x < y are in lexicographic order.
type Chain struct {
	matrix      *matrix.Matrix
	independent bool
	pairs       []pair
	stepCost    int // the multiplications in one call of multiplyVector

	byStates, byTransition [][]float64 // scratch, indexed by two states
}

// New returns the chain of two copies that step independently until they meet,
// or otherwise meet at each step with the maximum probability.
func New(m *matrix.Matrix, independent bool) *Chain {
	stateCount := m.States()
	c := &Chain{
		matrix: m, independent: independent, stepCost: 4 * stateCount * stateCount,
		byStates: dense.NewMatrix(stateCount, stateCount), byTransition: dense.NewMatrix(stateCount, stateCount),
	}
	for x := range stateCount {
		for y := x + 1; y < stateCount; y++ {
			p := pair{x: x, y: y}
			if independent {
				p.nextX.states, p.nextX.weights = m.Row(x)
				p.nextY.states, p.nextY.weights = m.Row(y)
				c.stepCost += len(p.nextX.states) + len(p.nextY.states)
			} else {
				p.nextX, p.nextY = subtractRows(m, x, y), subtractRows(m, y, x)
				floats.Scale(1/max(floats.Sum(p.nextY.weights), 0x1p-1022), p.nextY.weights)
				c.stepCost += len(p.nextX.states) * len(p.nextY.states)
			}
			c.pairs = append(c.pairs, p)
		}
	}
	return c
}

// estimateStepError bounds the relative rounding error of a component of Q·vector.
func (c *Chain) estimateStepError() float64 { return float64(c.matrix.States()+4) * 0x1p-52 }

// multiplyVector sets image to Q·vector.
func (c *Chain) multiplyVector(image, vector []float64) {
	for i := range c.pairs {
		p := &c.pairs[i]
		c.byStates[p.x][p.y], c.byStates[p.y][p.x] = vector[i], vector[i]
	}
	if c.independent { // all pairs with one x share the first factor
		for x, row := range c.byTransition {
			clear(row)
			targets, probabilities := c.matrix.Row(x)
			for i, to := range targets {
				floats.AddScaled(row, probabilities[i], c.byStates[to])
			}
		}
	}
	for i := range c.pairs {
		p := &c.pairs[i]
		if c.independent {
			image[i] = p.nextY.integrateValues(c.byTransition[p.x])
			continue
		}
		image[i] = 0
		for j, to := range p.nextX.states {
			image[i] += p.nextX.weights[j] * p.nextY.integrateValues(c.byStates[to])
		}
	}
	discardNegligible(image)
}

// discardNegligible sets the values below dense.MinEntry to 0.
func discardNegligible(values []float64) {
	for i, value := range values {
		if math.Abs(value) < dense.MinEntry {
			values[i] = 0
		}
	}
}

// buildTranspose returns the transpose of Q as a padded dense matrix.
func (c *Chain) buildTranspose() [][]float64 {
	size, stateCount := dense.PadSize(len(c.pairs)), int32(c.matrix.States())
	transpose := dense.NewMatrix(size, size)
	for from, p := range c.pairs {
		for i, a := range p.nextX.states {
			for j, b := range p.nextY.states {
				if x, y := min(a, b), max(a, b); x != y {
					transpose[x*(2*stateCount-x-1)/2+y-x-1][from] += p.nextX.weights[i] * p.nextY.weights[j]
				}
			}
		}
	}
	return transpose
}
