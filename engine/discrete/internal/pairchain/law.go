package pairchain

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lockstep-mcmc/lockstep/engine/discrete/internal/dense"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/internal/parallel"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// Bracket is a computed value, with bounds that cover its truncation and rounding.
type Bracket struct{ Value, Low, High float64 }

// Law is the law of T from the slowest starts.
type Law struct {
	Survival []Bracket // the maximum of P(T > t) over all pairs, at the steps that were reached
	Mean     Bracket   // the maximum of E T; High may be +Inf
	Slowest  int       // the index of the pair with that mean
}

// Options control [Chain.Solve].
type Options struct {
	Steps     []int64 // rising, from 1 up
	Tolerance float64 // the absolute truncation error allowed in P(T > t)
	Kernel    *kernels.Set
	Threads   parallel.ThreadLimit
}

// solver holds the state of one call of [Chain.Solve].
type solver struct {
	*Chain
	Options
	law Law

	t int64
	// By pair of starts: P(T > t), P(T > t + 1) and E min(T, t).
	survival, next, partialMean []float64
}

// Solve multiplies by Q one step at a time, until P(T > t) falls geometrically to within
// the tolerance. If that takes long it tries a projection, and once the steps have cost
// as much as a product, it squares Q. If ctx ends first, the law lacks the later steps.
func (c *Chain) Solve(ctx context.Context, o Options) Law {
	const kernelSpeedup = 16
	s := c.newSolver(o)
	maxStepCount := int64(math.Pow(float64(len(c.pairs)), 3) / kernelSpeedup / float64(c.stepCost))
	switch {
	case s.solveByStepping(ctx, maxStepCount/8):
	case len(c.pairs) > 2*maxDimension && s.solveByProjection(ctx):
	case s.solveByStepping(ctx, maxStepCount):
	case ctx.Err() == nil:
		s.solveBySquaring(ctx)
	}
	return s.law
}

func (c *Chain) newSolver(o Options) *solver {
	size := max(len(c.pairs), 1) // a chain of one state has a pair that has met
	s := &solver{Chain: c, Options: o, survival: make([]float64, size), next: make([]float64, size), partialMean: make([]float64, size)}
	for i := range c.pairs {
		s.survival[i] = 1
	}
	return s
}

// solveByStepping goes at most to lastStep, and reports whether it completed the law.
func (s *solver) solveByStepping(ctx context.Context, lastStep int64) bool {
	for ctx.Err() == nil {
		if isComplete := s.extrapolateTail(); isComplete || s.t >= lastStep {
			return isComplete
		}
		floats.Add(s.partialMean, s.survival)
		s.survival, s.next, s.t = s.next, s.survival, s.t+1
		if s.t == s.Steps[len(s.law.Survival)] {
			s.appendSurvival(floats.Max(s.survival), 0)
		}
	}
	return false
}

// appendSurvival records the value of the next step, and its absolute truncation error.
func (s *solver) appendSurvival(value, truncationError float64) {
	t := float64(s.Steps[len(s.law.Survival)])
	discarded := t * dense.MinEntry * float64(len(s.pairs))
	growth := math.Exp(t * s.estimateStepError())
	bracket := Bracket{Value: value, Low: max(value-truncationError, 0) / growth, High: (value+truncationError)*growth + discarded}
	ceiling := Bracket{1, 1, 1}
	if count := len(s.law.Survival); count > 0 {
		ceiling = s.law.Survival[count-1]
	}
	s.law.Survival = append(s.law.Survival, Bracket{min(bracket.Value, ceiling.Value), min(bracket.Low, ceiling.Low), min(bracket.High, ceiling.High)})
}

// extrapolateTail sets next, and completes the law if the remaining steps allow it.
//
// With u = survival, a ratio ρ and δ = max|Qu − ρu|, every component of Qᵏu is within
// δ·min(k, 1/(1 − ρ)) of that of ρᵏu, since no row of Q sums to more than 1.
func (s *solver) extrapolateTail() (isComplete bool) {
	s.multiplyVector(s.next, s.survival)
	maxSurvival := floats.Max(s.survival)
	ratio, residual := min(floats.Max(s.next)/max(maxSurvival, dense.MinEntry), 1), 0.0
	for i, value := range s.survival {
		residual = max(residual, math.Abs(s.next[i]-ratio*value))
	}
	boundError := func(t int64) float64 { return min(float64(t-s.t), 1/(1-ratio)) }
	roundingError := maxSurvival * s.estimateStepError()
	if residual*boundError(s.Steps[len(s.Steps)-1]) > s.Tolerance && residual > roundingError {
		return false
	}
	residual += roundingError
	for _, t := range s.Steps[len(s.law.Survival):] {
		s.appendSurvival(maxSurvival*math.Pow(ratio, float64(t-s.t)), residual*boundError(t))
	}
	s.setMean(floats.AddScaledTo(s.next, s.survival, 1-ratio, s.partialMean), 1-ratio, residual)
	return true
}

// setMean takes scaledMeans, which is within residual·max E T of scale·E T for each pair.
func (s *solver) setMean(scaledMeans []float64, scale, residual float64) {
	s.law.Slowest = floats.MaxIdx(scaledMeans)
	scaledMean := scaledMeans[s.law.Slowest]
	residual += scaledMean * s.estimateStepError()
	s.law.Mean = Bracket{Value: scaledMean / scale, Low: scaledMean / (scale + residual), High: scaledMean / max(scale-residual, 0)}
	// Markov's inequality. The area under the rows is no bound, since their slowest pairs differ.
	for i, t := range s.Steps {
		s.law.Mean.Low = max(s.law.Mean.Low, float64(t+1)*s.law.Survival[i].Low)
	}
}

// solveBySquaring continues from step s.t with the powers 1, 2, 4, … of Q. They commute,
// so each remaining step has a vector that takes the powers in the binary form of its
// offset, and only the latest power is kept.
func (s *solver) solveBySquaring(ctx context.Context) {
	origin, power := s.t, s.buildTranspose()
	vectors := slices.Repeat([][]float64{s.survival}, len(s.Steps))
	initialMean, addedMean := s.partialMean, s.survival
	s.survival = slices.Clone(s.next)
	for stride := int64(1); ; stride *= 2 {
		// On entry survival has the offset stride, and addedMean sums the earlier offsets.
		operands, rows := [][]float64{s.survival, addedMean}, []int{}
		for row := len(s.law.Survival); row < len(s.Steps); row++ {
			if (s.Steps[row]-origin)&stride != 0 {
				operands, rows = append(operands, vectors[row]), append(rows, row)
			}
		}
		images := s.multiplyRows(ctx, operands, power)
		if ctx.Err() != nil {
			return
		}
		for i, row := range rows {
			vectors[row] = slices.Clone(images[2+i][:len(s.pairs)])
		}
		s.t, s.survival = origin+2*stride, images[0][:len(s.pairs)]
		addedMean = floats.AddTo(make([]float64, len(s.pairs)), addedMean, images[1][:len(s.pairs)])
		s.partialMean = floats.AddTo(make([]float64, len(s.pairs)), initialMean, addedMean)
		for row := len(s.law.Survival); row < len(s.Steps) && s.Steps[row] < s.t; row++ {
			s.appendSurvival(floats.Max(vectors[row]), 0)
		}
		if s.extrapolateTail() {
			return
		}
		power = s.multiplyRows(ctx, power, power)
	}
}

// multiplyRows returns the product of some rows and a square matrix, padded. It is
// wrong if ctx has ended.
func (s *solver) multiplyRows(ctx context.Context, rows, square [][]float64) [][]float64 {
	if len(rows) != len(square) || len(rows[0]) != len(square) {
		padded := dense.NewMatrix(dense.PadSize(len(rows)), len(square))
		for i, row := range rows {
			copy(padded[i], row)
		}
		rows = padded
	}
	product := dense.MultiplyMatrices(ctx, s.Kernel, s.Threads, rows, square)
	for _, row := range product {
		discardNegligible(row)
	}
	return product
}
