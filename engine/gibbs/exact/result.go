package exact

import "github.com/lockstep-mcmc/lockstep/engine"

// Result is a curve computed by quadrature.
type Result struct {
	Curve      []Row      `json:"curve"`
	MixingTime MixingTime `json:"mixing_time"`
	Rate       *Rate      `json:"rate"` // nil if it could not be computed
	// Error estimates the largest absolute error of TV in any row, from
	// refining and widening the grid. Log10Error does the same for Log10TV.
	Error      float64 `json:"error"`
	Log10Error float64 `json:"log10_error"`
}

// Row is the total-variation distance at one step. A positive distance too
// small for float64 has only Log10TV; a distance of exactly 0 has only TV.
type Row struct {
	T       int64         `json:"t"`
	TV      engine.Number `json:"tv"`
	Log10TV engine.Number `json:"log10_tv"`
}

// MixingTime is the first step at which the distance is at most Epsilon. Estimate is
// nil if that lies beyond the horizon, or if the error leaves several steps possible.
// Only in the latter case are Low and High set.
type MixingTime struct {
	Epsilon  float64 `json:"epsilon"`
	Estimate *int64  `json:"estimate"`
	Low      *int64  `json:"low,omitempty"`
	High     *int64  `json:"high,omitempty"`
}

// Rate is the factor by which the distance falls per step in the long run.
type Rate struct {
	Value float64  `json:"value"`
	Kind  RateKind `json:"kind"`
	Error float64  `json:"error"` // an estimate of the absolute error of Value
}

// RateKind says which part of the spectrum a [Rate] is.
type RateKind string

// The values of [RateKind].
const (
	Eigenvalue    RateKind = "eigenvalue"     // the second eigenvalue, which is isolated
	ContinuumEdge RateKind = "continuum_edge" // the top of the continuous spectrum
)
