package discrete

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/internal/meeting"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// MaxCards is the size of the largest [Shuffle].
const MaxCards = 100_000

// Shuffle is the shuffle by random transpositions: a step swaps a uniform card
// into a uniform position. The coupling takes the same card and position in
// both decks.
type Shuffle struct {
	Size int
	// Versus lists the cards of a second deck by their positions in the first,
	// from 0. If it is nil, a deck is compared with the uniform law.
	Versus []int
}

// Validate returns an [input.Error] if the size or the second deck is not allowed.
func (s Shuffle) Validate() error {
	if err := input.Between("size", s.Size, 1, MaxCards); err != nil || s.Versus == nil {
		return err
	}
	if len(s.Versus) != s.Size {
		return input.Errorf("versus has %d cards; it must have %d", len(s.Versus), s.Size)
	}
	for i, card := range slices.Sorted(slices.Values(s.Versus)) {
		if card != i {
			return input.Errorf("versus must list each position from 0 to %d once", s.Size-1)
		}
	}
	return nil
}

func (s Shuffle) formatIdentity() string { return fmt.Sprintf("shuffle %d %v", s.Size, s.Versus) }

func (s Shuffle) computeInitialDistance(*Design) float64 {
	if s.Versus == nil {
		return 1 - 1/math.Gamma(float64(s.Size+1))
	}
	return float64(count(!slices.IsSorted(s.Versus)))
}

// stationaryColumn is the histogram of the strong stationary time.
const stationaryColumn = witnessColumn + 1

// The witness counts the cards that lie as in the first start, less those that
// lie as in the second.
func (s Shuffle) prepare(d *Design) error {
	n, fixed := float64(s.Size), fixedPoints(s.Size)
	d.Steps = meeting.FineSteps(d.horizon(int64(16*n*n+100*n)), d.Options.At)
	d.setWitness(n/2*(math.Log(n)+d.logWitnessChains()/2), func(t int64) Threshold {
		if s.Versus != nil {
			// A symmetry swaps the two starts and negates the statistic.
			return Threshold{T: t, Least: 1, Gain: 2, Baseline: 1}
		}
		// Where the likelihood ratio would pass 1 if both counts were Poisson.
		excess := max((n-1)*math.Pow(1-2/n, float64(t)), 1e-9)
		least := min(max(math.Floor(excess/math.Log1p(excess))+1, n-2*float64(t)), n)
		threshold := Threshold{T: t, Least: int(least), Gain: 1}
		for _, chance := range fixed[min(threshold.Least, len(fixed)):] {
			threshold.Baseline += chance
		}
		return threshold
	})
	return nil
}

func (s Shuffle) simulation(d *Design, kernel *kernels.Set) engine.Simulation {
	shared := newShuffleTables(s, d, kernel)
	return engine.Simulation{
		Plan:     d.plan(leapPairs(2*s.Size), stationaryColumn+1, 1),
		NewBatch: func() engine.Batch { return &leap{draw: newShuffleBatch(shared).draw} },
	}
}

func (s Shuffle) result(d *Design, tally engine.Tally, complete bool) *Result {
	law, strong := d.law(tally, meetingColumn, 1, complete), d.law(tally, stationaryColumn, 1, complete)
	stationary := &StationaryTime{MeetingTime: strong.Summary, Steps: strong.Crossing(d.Options.Epsilon), Curve: []Tail{}}
	var crossing []int64
	if stationary.Steps != nil {
		crossing = append(crossing, *stationary.Steps)
	}
	curve := law.Curve(d.Options, crossing...)
	for i, row := range curve {
		at, _ := slices.BinarySearch(strong.Steps, row.T)
		tail := strong.Row(at)
		stationary.Curve = append(stationary.Curve, Tail{row.T, tail.Upper, tail.UpperLow, tail.UpperHigh})
		if tail.UpperHigh < row.TVHigh {
			curve[i].TVHigh, curve[i].TVHighBasis = tail.UpperHigh, ByStationaryTime
		}
	}
	chains := d.readWitness(curve, tally)

	scope := WorstStart
	if s.Versus != nil {
		scope = GivenStarts
	}
	r := d.newResult(curve, law, scope, complete)
	stationary.Curve = stationary.Curve[:len(r.Curve)]
	r.WitnessPairs, r.StationaryTime = chains, stationary
	// The position of one card is the slowest mode, and tells any two decks apart.
	if r.setRate(max(1-2/float64(s.Size), 0)); s.Versus != nil && slices.IsSorted(s.Versus) {
		r.setRate(0)
	}

	// k cards apart become fewer with chance (k/n)², and k is never 1. Markov's
	// inequality then holds afresh in every run of e·mean steps.
	n, mean := float64(s.Size), 0.0
	for k := n; k > 1; k-- {
		mean += n * n / (k * k)
	}
	r.setClosedForm("min(m/(t+1), exp(−⌊t/⌈e·m⌉⌋)), m = n²(1/2² + … + 1/n²)", mean, func(t float64) float64 {
		return min(mean/(t+1), math.Exp(-math.Floor(t/math.Ceil(math.E*mean))))
	})
	return r
}

// deranged is the share of the permutations of k cards that fix none.
func deranged(k int) float64 {
	sum, term := 1.0, 1.0
	for j := 1; j <= min(k, 25); j++ {
		term /= -float64(j)
		sum += term
	}
	return sum
}

// fixedPoints is the law of the number of fixed points of a uniform permutation
// of n cards, as far as float64 holds it.
func fixedPoints(n int) (law []float64) {
	for j, factorial := 0, 1.0; j <= min(n, 170); j++ {
		law = append(law, deranged(n-j)/factorial)
		factorial *= float64(j + 1)
	}
	return law
}
