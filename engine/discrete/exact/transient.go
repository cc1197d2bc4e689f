package exact

import (
	"context"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine/discrete/internal/wide"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
)

// transientBlock is the submatrix Q of the transient states. It is non-negative, so
// its spectral radius is an eigenvalue, and is well conditioned in Q's entries
// however far Q is from normal.
type transientBlock struct {
	size    int
	entries []matrix.Entry
}

func newTransientBlock(m *matrix.Matrix, logStationary []float64) (q transientBlock) {
	indices := make([]int32, m.States())
	for state, logProbability := range logStationary {
		if indices[state] = -1; math.IsInf(logProbability, -1) {
			indices[state] = int32(q.size)
			q.size++
		}
	}
	for state, from := range indices {
		targets, probabilities := m.Row(state)
		for i, to := range targets {
			if from >= 0 && indices[to] >= 0 {
				q.entries = append(q.entries, matrix.Entry{From: from, To: indices[to], Chance: probabilities[i]})
			}
		}
	}
	return q
}

// isRadiusBelow reports whether every pivot of threshold·I − Q is positive, which
// holds exactly if the spectral radius is below threshold.
func (q transientBlock) isRadiusBelow(threshold float64) bool {
	rows := make([]wide.Row, q.size)
	for i := range rows {
		rows[i] = wide.NewRow(q.size)
	}
	for _, entry := range q.entries {
		rows[entry.From].Set(int(entry.To), wide.NewFloat(entry.Chance))
	}
	return wide.Eliminate(rows, func(k int) wide.Float { return wide.NewFloat(max(threshold-rows[k].At(k).Float64(), 0)) })
}

// bracketRadius bounds the spectral radius by the diagonal, and by the extreme
// ratios of Q·x to x (Collatz and Wielandt) along a power iteration.
func (q transientBlock) bracketRadius() (low, high float64) {
	const iterationCount, minComponent = 100, 1e-100
	for _, entry := range q.entries {
		if entry.From == entry.To {
			low = max(low, entry.Chance)
		}
	}
	high = 1
	vector, image := slices.Repeat([]float64{1}, q.size), make([]float64, q.size)
	for range iterationCount {
		clear(image)
		for _, entry := range q.entries {
			image[entry.From] += entry.Chance * vector[entry.To]
		}
		minRatio, maxRatio, scale := 1.0, 0.0, max(slices.Max(image), minNormal)
		for i, value := range image {
			minRatio, maxRatio = min(minRatio, value/vector[i]), max(maxRatio, value/vector[i])
			vector[i] = max(value/scale, minComponent)
		}
		low, high = max(low, minRatio), min(high, maxRatio)
	}
	return low, high
}

// findRadius returns the spectral radius by bisection, or 0 if it is below floor.
func (q transientBlock) findRadius(ctx context.Context, floor float64) eigenvalueEstimate {
	if q.size == 0 {
		return eigenvalueEstimate{}
	}
	tolerance := estimateSumError(q.size)
	low, high := q.bracketRadius()
	if high < floor || low < floor && q.isRadiusBelow(floor) {
		return eigenvalueEstimate{}
	}
	// If Q is triangular in some order of the states, the radius is a diagonal entry.
	for middle := low + tolerance/4; high-low > tolerance/2 && ctx.Err() == nil; middle = (low + high) / 2 {
		if q.isRadiusBelow(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return eigenvalueEstimate{value: complex(low, 0), modulus: low, absoluteError: tolerance}
}
