package pairchain

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// maxDimension is the dimension of the largest Krylov space.
const maxDimension = 256

// solveByProjection runs Arnoldi's method from the current vector, and reports whether
// it completed the law. It succeeds where the slow modes are few or of one time scale.
func (s *solver) solveByProjection(ctx context.Context) bool {
	basis, hessenberg := mat.NewDense(maxDimension+1, len(s.pairs), nil), mat.NewDense(maxDimension+1, maxDimension, nil)
	initialNorm := floats.Norm(s.survival, 2)
	floats.ScaleTo(basis.RawRowView(0), 1/initialNorm, s.survival)
	var errorWeights []float64
	for dimension := 1; dimension <= maxDimension && ctx.Err() == nil; dimension++ {
		last, residual := basis.RawRowView(dimension-1), basis.RawRowView(dimension)
		s.multiplyVector(residual, last)
		for pass := range 2 * dimension { // twice, to keep the basis orthogonal
			i := pass % dimension
			coefficient := floats.Dot(residual, basis.RawRowView(i))
			floats.AddScaled(residual, -coefficient, basis.RawRowView(i))
			hessenberg.Set(i, dimension-1, hessenberg.At(i, dimension-1)+coefficient)
		}
		errorWeights = append(errorWeights, s.estimateStepError()*floats.Norm(last, math.Inf(1)))
		norm := floats.Norm(residual, 2)
		if dimension&(dimension-1) == 0 || norm == 0 {
			p := projection{
				basis:   basis.Slice(0, dimension, 0, len(s.pairs)),
				powers:  []*mat.Dense{mat.DenseCopyOf(hessenberg.Slice(0, dimension, 0, dimension))},
				initial: mat.NewVecDense(dimension, nil),
			}
			p.initial.SetVec(0, initialNorm)
			weights := slices.Clone(errorWeights)
			weights[dimension-1] += floats.Norm(residual, math.Inf(1))
			if isAccepted := s.acceptProjection(&p, weights); isAccepted || norm == 0 {
				return isAccepted
			}
		}
		hessenberg.Set(dimension, dimension-1, norm)
		floats.Scale(1/norm, residual)
	}
	return false
}

// projection approximates Qᵏu by basisᵀ·Hᵏ·initial.
type projection struct {
	basis   mat.Matrix
	powers  []*mat.Dense // H, H², H⁴, …
	initial *mat.VecDense
}

func (p *projection) expandCoordinates(coordinates mat.Vector) []float64 {
	var vector mat.VecDense
	vector.MulVec(p.basis.T(), coordinates)
	return vector.RawVector().Data
}

// computeMaxSurvival is the maximum component after stepCount steps.
func (p *projection) computeMaxSurvival(stepCount int64) float64 {
	coordinates := mat.VecDenseCopyOf(p.initial)
	for level, power := range p.powers {
		if stepCount>>level&1 == 1 {
			coordinates.MulVec(power, coordinates)
		}
	}
	return max(floats.Max(p.expandCoordinates(coordinates)), 0)
}

// acceptProjection completes the law if the projection's error is small enough.
//
// A step from the coordinates y adds an error of at most ‖weights∘y‖ to each component,
// which Q never amplifies. Over k steps the squares of these sum to ‖R·y‖² for a
// triangular R, which doubles with k, and the Cauchy–Schwarz inequality bounds their sum.
func (s *solver) acceptProjection(p *projection, weights []float64) bool {
	// The error is absolute, and includes rounding. It may reach 1% of epsilon, or this
	// fraction of a bound that stays large.
	const toleranceFactor, maxRelativeError = 100, 1e-5
	factor := mat.DenseCopyOf(mat.NewDiagDense(len(weights), weights))
	var current, sum, image mat.VecDense // at offset k: the coordinates, and the sum of the earlier ones
	image.MulVec(factor, p.initial)
	totalError := image.Norm(2)
	current.MulVec(p.powers[0], p.initial)
	sum.CloneFromVec(p.initial)
	lastOffset := s.Steps[len(s.Steps)-1] - s.t
	for k := int64(1); k <= lastOffset; k *= 2 {
		image.MulVec(factor, &current)
		if totalError += math.Sqrt(float64(k)) * image.Norm(2); !(totalError <= max(toleranceFactor*s.Tolerance, maxRelativeError)) {
			return false
		}
		power, square := p.powers[len(p.powers)-1], new(mat.Dense)
		image.MulVec(power, &sum)
		sum.AddVec(&sum, &image)
		current.MulVec(power, &current)
		square.Mul(power, power)
		factor, p.powers = doubleFactor(factor, power), append(p.powers, square)
	}
	if totalError > max(toleranceFactor*s.Tolerance, maxRelativeError*p.computeMaxSurvival(lastOffset)) {
		return false
	}
	for _, t := range s.Steps[len(s.law.Survival):] {
		s.appendSurvival(p.computeMaxSurvival(t-s.t), totalError)
	}
	floats.Add(s.partialMean, p.expandCoordinates(&sum))
	s.setMean(s.partialMean, 1, totalError+floats.Norm(p.expandCoordinates(&current), math.Inf(1)))
	return true
}

// doubleFactor returns a triangular R with ‖R·y‖² = ‖factor·y‖² + ‖factor·power·y‖².
func doubleFactor(factor, power *mat.Dense) *mat.Dense {
	var advanced, stacked mat.Dense
	advanced.Mul(factor, power)
	stacked.Stack(factor, &advanced)
	_, dimension := factor.Dims()
	lapack64.Geqrf(stacked.RawMatrix(), make([]float64, dimension), make([]float64, dimension), dimension)
	return mat.DenseCopyOf(mat.NewTriDense(dimension, mat.Upper, stacked.RawMatrix().Data[:dimension*dimension]))
}
