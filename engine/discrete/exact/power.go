package exact

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lockstep-mcmc/lockstep/engine/discrete/internal/dense"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/internal/parallel"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

var kernel = kernels.Best()

// power represents Pᵗ in one of two forms.
//
// While some row is far from the stationary law it is stochastic: the rows are
// those of Pᵗ. Products then have no cancellation, and are rescaled to sum to 1, so
// small transition probabilities keep their relative accuracy and the error does
// not grow with t.
//
// From there it is deflated: the rows are those of Pᵗ − Π, where every row of Π is
// the stationary law, in units of their own scale. Small distances then keep their
// relative accuracy. A product with a deflated factor is deflated.
type power struct {
	threads    parallel.ThreadLimit
	stationary []float64 // padded like a row
	t          int64
	deflated   bool
	rows       [][]float64 // padded to whole lanes; the added rows represent the stationary law
	norms      []float64   // the 1-norms of the rows of Pᵗ − Π, in units of the scale
	logScale   float64
	// A row's error in the 1-norm is estimated as roundingError, in units of the
	// scale, plus exp(logDiscarded), which bounds the entries that were set to 0.
	roundingError, logDiscarded float64
}

// newInitialPowers returns the powers of steps 0 and 1.
func newInitialPowers(m *matrix.Matrix, stationary []float64, threads parallel.ThreadLimit) (zeroth, first *power) {
	size := dense.PadSize(m.States())
	template := &power{threads: threads, stationary: make([]float64, size), logDiscarded: math.Inf(-1)}
	copy(template.stationary, stationary)
	zeroth, first = template.allocatePower(0, size), template.allocatePower(1, size)
	for from := range size {
		if from >= m.States() {
			copy(zeroth.rows[from], stationary)
			copy(first.rows[from], stationary)
			continue
		}
		zeroth.rows[from][from] = 1
		targets, probabilities := m.Row(from)
		for i, to := range targets {
			first.rows[from][to] = probabilities[i]
		}
	}
	zeroth.normalizeStochastic(size)
	first.normalizeStochastic(size)
	return zeroth, first
}

// allocatePower returns a power of step t with zero rows, and the other fields of p.
func (p *power) allocatePower(t int64, height int) *power {
	result := *p
	result.t, result.rows = t, dense.NewMatrix(height, len(p.stationary))
	return &result
}

// estimateSumError is the relative error of a sum of termCount products. Equal
// terms round the same way, so it grows in proportion to termCount.
func estimateSumError(termCount int) float64 { return (4 + float64(termCount)/8) * roundoff }

// measureRows sets the norms to the rows' distances from origin, and returns the maximum.
func (p *power) measureRows(origin []float64) float64 {
	p.norms = make([]float64, 0, len(p.rows))
	for rows := range slices.Chunk(p.rows, 4) {
		norms := distances(origin, rows)
		p.norms = append(p.norms, norms[:]...)
	}
	return slices.Max(p.norms)
}

// divideRow divides a row, and discards the entries that become negligible.
func (p *power) divideRow(row []float64, divisor float64) {
	discarded := false
	for j, value := range row {
		if row[j] = value / divisor; value != 0 && math.Abs(row[j]) < dense.MinEntry {
			row[j], discarded = 0, true
		}
	}
	if discarded {
		p.logDiscarded = max(p.logDiscarded, p.logScale+math.Log(dense.MinEntry*float64(len(row))))
	}
}

// normalizeStochastic completes a stochastic power whose entries are sums of
// termCount products, and deflates it once every distance is at most 1/4.
func (p *power) normalizeStochastic(termCount int) {
	for _, row := range p.rows {
		p.divideRow(row, floats.Sum(row))
	}
	p.roundingError = math.Hypot(p.roundingError, estimateSumError(termCount))
	if p.measureRows(p.stationary) > 0.5 {
		return
	}
	for _, row := range p.rows {
		floats.Sub(row, p.stationary)
	}
	stochasticError := p.roundingError
	p.normalizeDeflated(func(norm float64) float64 { return stochasticError / norm })
}

// normalizeDeflated completes a deflated power, and rescales it to a maximum norm
// of 1. computeError returns the new roundingError from the norm before rescaling.
func (p *power) normalizeDeflated(computeError func(norm float64) float64) {
	// A row sums to 0 but for rounding errors, which a stochastic factor would never damp.
	mode := floats.MaxIdx(p.stationary)
	for _, row := range p.rows {
		row[mode] = 0
		row[mode] = -floats.Sum(row)
	}
	norm := max(p.measureRows(make([]float64, len(p.stationary))), dense.MinEntry)
	p.deflated, p.logScale = true, p.logScale+math.Log(norm)
	p.roundingError = math.Hypot(computeError(norm), p.logScale*roundoff/2)
	if p.isUnresolved() || p.roundingError > 0.1 || p.logDiscarded > p.logScale {
		p.logDiscarded, p.logScale, p.roundingError = p.boundLogNorm(), math.Inf(-1), 0
		norm = math.Inf(1)
	}
	for i, row := range p.rows {
		p.norms[i] /= norm
		p.divideRow(row, norm)
	}
}

// isUnresolved reports whether only an upper bound on the norms is known.
func (p *power) isUnresolved() bool { return math.IsInf(p.logScale, -1) }

// estimateLogError is the logarithm of a distance's absolute error.
func (p *power) estimateLogError() float64 {
	if p.isUnresolved() {
		return p.logDiscarded
	}
	return addLogs(p.logDiscarded, p.logScale+math.Log(p.roundingError))
}

// boundLogNorm bounds the logarithm of the operator norm of the stored matrix.
func (p *power) boundLogNorm() float64 {
	if !p.deflated {
		return 0
	}
	return addLogs(p.logScale, p.estimateLogError())
}

// completeProduct normalizes p, whose entries are sums of termCount products of the
// entries of left and right.
func (p *power) completeProduct(left, right *power, termCount int) {
	p.logScale = left.logScale + right.logScale
	p.logDiscarded = addLogs(left.logDiscarded+right.boundLogNorm(), right.logDiscarded+left.boundLogNorm())
	p.roundingError = max(left.roundingError, right.roundingError)
	sumError := estimateSumError(termCount)
	switch {
	case left.deflated && right.deflated:
		p.normalizeDeflated(func(norm float64) float64 { return left.roundingError + right.roundingError + sumError/norm })
	case left.deflated || right.deflated:
		stochasticError := left.roundingError
		if left.deflated {
			stochasticError = right.roundingError
		}
		// The stochastic factor's error acts in proportion to the decay that it causes.
		p.normalizeDeflated(func(norm float64) float64 {
			return math.Hypot(p.roundingError, sumError/norm) + stochasticError*max(1/norm-1, 0)
		})
	default:
		p.normalizeStochastic(termCount)
	}
}

// multiplyDense returns the power of step p.t + q.t, which is wrong if ctx has ended.
func (p *power) multiplyDense(ctx context.Context, q *power) *power {
	product := *p
	product.t, product.rows = p.t+q.t, dense.MultiplyMatrices(ctx, kernel, p.threads, p.rows, q.rows)
	if ctx.Err() != nil {
		return p.allocateUnresolved(product.t)
	}
	product.completeProduct(p, q, len(q.rows))
	return &product
}

// allocateUnresolved returns a power of step t about which nothing is known.
func (p *power) allocateUnresolved(t int64) *power {
	result := p.allocatePower(t, len(p.rows))
	result.norms = make([]float64, len(p.rows))
	result.deflated, result.logScale, result.roundingError, result.logDiscarded = true, math.Inf(-1), 0, math.Ln2
	return result
}

// multiplySparse returns the next power, in time proportional to the entries of m.
func (p *power) multiplySparse(m *matrix.Matrix) *power {
	next := p.allocatePower(p.t+1, len(p.rows))
	// The stationary mean of deflated rows is 0 but for rounding errors, which P would never damp.
	correction := make([]float64, len(p.rows))
	if p.deflated {
		for state, probability := range p.stationary {
			floats.AddScaled(correction, -probability, p.rows[state])
		}
	}
	p.threads.RunRanges(len(p.rows), dense.BandHeight, func(first, end int) {
		for from := first; from < end; from++ {
			if from >= m.States() {
				copy(next.rows[from], p.rows[from])
				continue
			}
			copy(next.rows[from], correction)
			targets, probabilities := m.Row(from)
			for i, to := range targets {
				floats.AddScaled(next.rows[from], probabilities[i], p.rows[to])
			}
		}
	})
	next.completeProduct(&power{roundingError: roundoff, logDiscarded: math.Inf(-1)}, p, len(m.Targets)/m.States())
	return next
}

// selectRows keeps a few rows, which are cheap to multiply: those of the starts,
// whose new indices it returns, and then the farthest from the stationary law.
func (p *power) selectRows(starts []int) (*power, []int) {
	order := make([]int, len(p.rows))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.norms[b], p.norms[a]) })
	subset := *p
	subset.rows, subset.norms = nil, nil
	for _, row := range slices.Concat(starts, order)[:min(len(p.rows), 16)] {
		subset.rows, subset.norms = append(subset.rows, p.rows[row]), append(subset.norms, p.norms[row])
	}
	return &subset, []int{0, 1}[:len(starts)]
}

// measureDistance returns the distance between two starts, from one to the
// stationary law, or from the worst.
func (p *power) measureDistance(starts []int) distance {
	norm := slices.Max(p.norms)
	switch len(starts) {
	case 1:
		norm = p.norms[starts[0]]
	case 2:
		norm = floats.Distance(p.rows[starts[0]], p.rows[starts[1]], 1)
	}
	return distance{p.logScale + math.Log(norm/2), p.estimateLogError()}
}
