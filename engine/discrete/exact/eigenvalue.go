package exact

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lockstep-mcmc/lockstep/engine/discrete/internal/parallel"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
	"github.com/lockstep-mcmc/lockstep/engine/internal/workers"
)

// eigenvalueEstimate is the dominant eigenvalue of a spectrum.
type eigenvalueEstimate struct {
	value         complex128
	modulus       float64 // the maximum; that of value ties with it
	absoluteError float64
}

var unknownEigenvalue = eigenvalueEstimate{absoluteError: 1}

// roundToKnownDigits returns the known digits, or nil if there are none.
func (e eigenvalueEstimate) roundToKnownDigits() *Eigenvalue {
	unit := roundErrorUp(e.absoluteError)
	if !(unit < 1) {
		return nil
	}
	round := func(part float64) float64 { return roundToError(min(max(part, -1), 1), unit*0.99) }
	return &Eigenvalue{Real: round(real(e.value)), Imaginary: round(math.Abs(imag(e.value))), Modulus: round(e.modulus), Error: unit}
}

// findSecondEigenvalue finds the eigenvalue of maximum modulus of P − Π. The result
// is invalid if the context ends.
func (s *matrixSolver) findSecondEigenvalue(logStationary []float64) eigenvalueEstimate {
	if s.ctx.Err() != nil {
		return unknownEigenvalue
	}
	done, getEstimate := workers.Start(func() eigenvalueEstimate { // gonum cannot be interrupted
		if s.reduced != s.matrix {
			_, logStationary, _ = s.reduced.StationaryWithLogs() // lumping keeps a chain valid
		}
		// P is block triangular, so its spectrum is the union of those of the two blocks.
		recurrent := s.estimateRecurrent(logStationary)
		transient := newTransientBlock(s.reduced, logStationary).findRadius(s.ctx, recurrent.modulus-recurrent.absoluteError)
		if transient.modulus == 0 {
			return recurrent
		}
		overlap := recurrent.modulus + recurrent.absoluteError - transient.modulus
		transient.absoluteError = max(transient.absoluteError, overlap)
		return transient
	})
	select {
	case <-s.ctx.Done():
		return unknownEigenvalue
	case <-done:
		return getEstimate()
	}
}

// estimateRecurrent returns the second eigenvalue of the recurrent states. For a
// large chain it may return that of all states.
func (s *matrixSolver) estimateRecurrent(logStationary []float64) eigenvalueEstimate {
	const maxFactorizedStates = 600 // up to this size a dense factorization is cheap
	var states []int
	var logs []float64
	for state, logProbability := range logStationary {
		if !math.IsInf(logProbability, -1) {
			states, logs = append(states, state), append(logs, logProbability)
		}
	}
	if len(states) == 1 {
		return eigenvalueEstimate{}
	}
	// Eigenvalues are ill-conditioned where the stationary law is very uneven, unless
	// the matrix is made symmetric.
	reversible, even := s.reduced.Reversible(), slices.Max(logs)-slices.Min(logs) < math.Log(1e6)
	if len(states) > maxSmallStates && (even || !reversible) {
		estimate := estimateByArnoldi(s.matrix.States(), s.squares)
		if estimate.absoluteError < 1e-10 || estimate.absoluteError < 1e-8 && len(states) > maxFactorizedStates && !reversible {
			return estimate
		}
	}
	if reversible {
		return estimateSymmetric(s.reduced, states, logs)
	}
	return estimateGeneral(balanceMatrix(s.reduced, states, logs), s.squares[0].threads)
}

// findDominant returns the index of the maximum modulus, and among ties of the
// maximum real part.
func findDominant(values []complex128) (best int) {
	computeRank := func(value complex128) float64 { return cmplx.Abs(value) + 1e-13*real(value) }
	for i, value := range values {
		if computeRank(value) > computeRank(values[best]) {
			best = i
		}
	}
	return best
}

// compareSpectra returns the dominant eigenvalue of first, with an error from its
// discrepancy with second, a computation with other rounding errors.
func compareSpectra(first, second []complex128, stateCount int) eigenvalueEstimate {
	const safetyFactor, maxLinearError = 10, 1e-4
	estimate := eigenvalueEstimate{value: first[findDominant(first)]}
	for _, value := range first {
		estimate.modulus = max(estimate.modulus, cmplx.Abs(value))
	}
	nearest, secondModulus := math.Inf(1), 0.0
	for _, value := range second {
		nearest, secondModulus = min(nearest, cmplx.Abs(value-estimate.value)), max(secondModulus, cmplx.Abs(value))
	}
	estimate.absoluteError = 2*estimateSumError(stateCount) + safetyFactor*max(nearest, math.Abs(secondModulus-estimate.modulus))
	if estimate.absoluteError > maxLinearError {
		// Rounding scatters a defective eigenvalue on a circle, whose radius is the error.
		estimate.absoluteError += estimate.modulus
	}
	return estimate
}

// estimateSymmetric factorizes the symmetric form of P − Π on reversible states.
func estimateSymmetric(m *matrix.Matrix, states []int, logStationary []float64) eigenvalueEstimate {
	symmetric := mat.NewSymDense(len(states), nil)
	for i, from := range states {
		for j, to := range states[:i+1] {
			symmetric.SetSym(i, j, math.Sqrt(m.At(from, to))*math.Sqrt(m.At(to, from))-math.Exp((logStationary[i]+logStationary[j])/2))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(symmetric, false) {
		return unknownEigenvalue
	}
	values := eigen.Values(nil)
	extremes := []complex128{complex(slices.Min(values), 0), complex(slices.Max(values), 0)}
	return compareSpectra(extremes, extremes, len(states))
}

// balanceMatrix returns a matrix that is diagonally similar to P on the recurrent
// states and nearer to normal. It scales by the roots of the stationary law, and
// then equalizes the norms of each row and its column (Osborne 1960).
func balanceMatrix(m *matrix.Matrix, states []int, logStationary []float64) *mat.Dense {
	size := len(states)
	balanced := mat.NewDense(size, size, nil)
	rows, columns := make([][]*float64, size), make([][]*float64, size) // the off-diagonal entries
	entryCount := 0
	for i, from := range states {
		for j, to := range states {
			entry := &balanced.RawRowView(i)[j]
			if *entry = m.At(from, to); *entry == 0 || i == j {
				continue
			}
			// A power of two scales exactly, and keeps the similarity exact.
			*entry = math.Ldexp(*entry, int(logStationary[i]/(2*math.Ln2))-int(logStationary[j]/(2*math.Ln2)))
			rows[i], columns[j], entryCount = append(rows[i], entry), append(columns[j], entry), entryCount+1
		}
	}
	// The factors are found on a copy, whose rounding errors accumulate.
	original, logFactors := mat.DenseCopyOf(balanced), make([]float64, size)
	computeNorm := func(entries []*float64) (sum float64) {
		for _, entry := range entries {
			sum += *entry * *entry
		}
		return math.Sqrt(max(sum, minNormal))
	}
	const maxEntryVisits, tolerance = 2e7, 1e-4
	for sweep, change := 0, 1.0; change > tolerance && sweep*entryCount < maxEntryVisits; sweep++ {
		change = 0
		for i := range size {
			factor := math.Sqrt(computeNorm(columns[i]) / computeNorm(rows[i]))
			for _, entry := range rows[i] {
				*entry *= factor
			}
			for _, entry := range columns[i] {
				*entry /= factor
			}
			logFactors[i], change = logFactors[i]+math.Log2(factor), max(change, math.Abs(factor-1))
		}
	}
	original.Apply(func(i, j int, entry float64) float64 {
		return math.Ldexp(entry, int(math.Round(logFactors[i])-math.Round(logFactors[j])))
	}, original)
	return original
}

// estimateGeneral factorizes a matrix that is similar to P, and its transpose with
// every entry perturbed by a few units in the last place.
func estimateGeneral(balanced *mat.Dense, threads parallel.ThreadLimit) eigenvalueEstimate {
	var perturbed mat.Dense
	source := rand.New(rand.NewPCG(1, 2))
	perturbed.Apply(func(_, _ int, entry float64) float64 { return entry * (1 + 2*roundoff*source.NormFloat64()) }, balanced.T())
	var spectra [2][]complex128
	threads.RunRanges(len(spectra), 1, func(i, _ int) {
		var eigen mat.Eigen
		if !eigen.Factorize([]*mat.Dense{balanced, &perturbed}[i], mat.EigenNone) {
			return
		}
		values, unit := eigen.Values(nil), 0
		for j, value := range values {
			if cmplx.Abs(value-1) < cmplx.Abs(values[unit]-1) {
				unit = j
			}
		}
		spectra[i] = slices.Delete(values, unit, unit+1)
	})
	if spectra[0] == nil || spectra[1] == nil {
		return unknownEigenvalue
	}
	return compareSpectra(spectra[0], spectra[1], len(spectra[0]))
}
