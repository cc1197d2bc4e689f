package exact

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// estimateByArnoldi compares two searches from different random vectors. Squares
// holds the powers of steps 1, 2, 4, ….
func estimateByArnoldi(stateCount int, squares []*power) eigenvalueEstimate {
	first := runArnoldi(stateCount, squares, 1)
	if cmplx.IsNaN(first) {
		return unknownEigenvalue
	}
	second := runArnoldi(stateCount, squares, 2)
	if cmplx.IsNaN(second) {
		return unknownEigenvalue
	}
	return compareSpectra([]complex128{first}, []complex128{second, cmplx.Conj(second)}, stateCount)
}

// runArnoldi projects P onto a Krylov space of the highest known power of P − Π,
// in which the slowest modes stand far apart. It returns NaN unless the leading
// Ritz pair converges.
func runArnoldi(stateCount int, squares []*power, seed uint64) complex128 {
	const maxVectorCount = 600
	high := squares[0]
	for _, p := range squares {
		if p.logScale > -12 {
			high = p
		}
	}
	n, source := stateCount, rand.New(rand.NewPCG(seed, 2))
	v := make([]float64, n)
	for i := range v {
		v[i] = source.NormFloat64()
	}
	var basis, images []float64
	for nextCheck := 15; len(basis) < min(maxVectorCount, n/2)*n; {
		v = high.multiplyColumn(v, 1)
		before := floats.Norm(v, 2)
		for pass := 0; pass < 2*len(basis); pass += n {
			earlier := basis[pass%len(basis):][:n]
			floats.AddScaled(v, -floats.Dot(v, earlier), earlier)
		}
		after := floats.Norm(v, 2)
		if after <= 1e-14*before {
			break
		}
		floats.Scale(1/after, v)
		basis, images = append(basis, v...), append(images, squares[0].multiplyColumn(v, math.Exp(squares[0].logScale))...)
		if len(basis) == nextCheck*n {
			nextCheck += nextCheck / 3
			if value := findRitzValue(basis, images, n); !cmplx.IsNaN(value) {
				return value
			}
		}
	}
	return findRitzValue(basis, images, n)
}

// findRitzValue is the leading eigenvalue of the map that takes some orthonormal vectors
// of length n to their images, or NaN if they do not span its eigenvector.
func findRitzValue(basis, images []float64, n int) complex128 {
	size := len(basis) / n
	if size == 0 {
		return cmplx.NaN()
	}
	var projected mat.Dense
	projected.Mul(mat.NewDense(size, n, basis), mat.NewDense(size, n, images).T())
	var eigen mat.Eigen
	if !eigen.Factorize(&projected, mat.EigenRight) {
		return cmplx.NaN()
	}
	var vectors mat.CDense
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	best := findDominant(values)
	residual := 0.0
	for i := range n {
		var miss complex128
		for k := range size {
			miss += vectors.At(k, best) * (complex(images[k*n+i], 0) - values[best]*complex(basis[k*n+i], 0))
		}
		residual = math.Hypot(residual, cmplx.Abs(miss))
	}
	if residual < 1e-10*cmplx.Abs(values[best]) {
		return values[best]
	}
	return cmplx.NaN()
}

// multiplyColumn multiplies a column by Pᵗ − Π, without its scale, and by factor.
func (p *power) multiplyColumn(column []float64, factor float64) []float64 {
	image, mean := make([]float64, len(column)), 0.0
	if !p.deflated {
		mean = floats.Dot(p.stationary[:len(column)], column)
	}
	for i := range image {
		image[i] = factor * (floats.Dot(p.rows[i][:len(column)], column) - mean)
	}
	return image
}
