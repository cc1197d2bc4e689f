package engine

import (
	"encoding/json"
	"math"
)

// Number is a figure that may be unknown. NaN stands for unknown, and is null
// in JSON.
type Number float64

// Unknown returns the Number that stands for no value.
func Unknown() Number { return Number(math.NaN()) }

// Known reports whether n is a finite value.
func (n Number) Known() bool { return math.Abs(float64(n)) <= math.MaxFloat64 }

// MarshalJSON writes null for an unknown value.
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON reads null as unknown.
func (n *Number) UnmarshalJSON(text []byte) error {
	*n = Unknown()
	return json.Unmarshal(text, (*float64)(n))
}

// Result is an estimated curve. Only Run may differ between two complete runs
// with one seed and input.
type Result struct {
	Seed       uint64     `json:"seed,string"`
	Streams    int        `json:"streams"` // the version of the random streams
	Confidence float64    `json:"confidence"`
	Precision  Number     `json:"precision"` // unknown if the pairs were fixed instead
	Curve      []Row      `json:"curve"`
	MixingTime MixingTime `json:"mixing_time"`
	// Rate is the factor by which the distance falls per step in the long run.
	// It is nil unless the result determines it.
	Rate *Rate `json:"rate"`
	// UpperDecay is the factor by which the coupling bound fell per step in the
	// later part of the curve. It describes the coupling and the horizon.
	UpperDecay *Rate `json:"upper_decay"`
	// PrecisionMet says whether the interval that Precision applies to has a
	// half-width within it in every row. It is nil if no precision was asked for.
	PrecisionMet *bool `json:"precision_met"`
	// TailReliable is false if the far tail could not be estimated. From there
	// on UpperHigh keeps its last reliable value, which is still a bound.
	TailReliable bool     `json:"tail_reliable"`
	Complete     bool     `json:"complete"`
	Notes        []string `json:"notes"` // why something asked for was not reached
	Run          RunInfo  `json:"run"`
}

// Basis says what the upper end of the interval for the distance rests on.
type Basis string

// The values of [Basis].
const (
	Witness  Basis = "witness"  // the witness's mean plus its estimated shortfall
	Coupling Basis = "coupling" // the coupling bound
)

// Row holds the estimates at one step. Intervals are pointwise; rows share
// pairs and so are not independent. A positive value too small for float64 is
// unknown and has its Log10 field filled; a High field rounds up, never to 0.
type Row struct {
	T     int64 `json:"t"`
	Pairs int64 `json:"pairs"`

	// The total-variation distance.
	TV          Number `json:"tv"`
	TVSE        Number `json:"tv_se"`
	TVLow       Number `json:"tv_low"`
	TVHigh      Number `json:"tv_high"`
	TVHighBasis Basis  `json:"tv_high_basis"`

	// The coupling bound, which the distance never exceeds.
	Upper          Number `json:"upper"`
	UpperSE        Number `json:"upper_se"`
	UpperLow       Number `json:"upper_low"`
	UpperHigh      Number `json:"upper_high"`
	Log10Upper     Number `json:"log10_upper"`
	Log10UpperLow  Number `json:"log10_upper_low"`
	Log10UpperHigh Number `json:"log10_upper_high"`
}

// MixingTime is the first step at which the distance is at most Epsilon. A
// step is nil if the curve does not show it.
type MixingTime struct {
	Epsilon    float64 `json:"epsilon"`
	Estimate   *int64  `json:"estimate"`
	Low        *int64  `json:"low"`
	High       *int64  `json:"high"`
	ByCoupling *int64  `json:"by_coupling"` // the first row with UpperHigh ≤ Epsilon
}

// Rate is a factor of decay per step, with its interval. It was measured between
// steps From and To, which are 0 if it is known in closed form.
type Rate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	From  int64   `json:"from"`
	To    int64   `json:"to"`
}

// MeetingTime describes the step at which two coupled copies meet exactly.
type MeetingTime struct {
	// Mean and High are unknown while any pair has not met. Low then rests on the
	// steps that those pairs are known to have taken.
	Mean  Number `json:"mean"`
	Low   Number `json:"low"`
	High  Number `json:"high"`
	Unmet int64  `json:"unmet"` // at the end of the run
}

// RunInfo describes the run rather than the chain.
type RunInfo struct {
	Version   string  `json:"version"`
	Kernel    string  `json:"kernel"`
	Threads   int     `json:"threads"`
	Seconds   float64 `json:"seconds"`
	PairSteps int64   `json:"pair_steps"`
}
