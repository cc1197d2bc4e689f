package exact

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
)

// weightFamily returns the weight of a transition, before its row is normalized.
type weightFamily func(from, to int) float64

var familyNames = []string{"fast", "lazy", "multiscale", "blocks", "reversible", "transient", "periodic", "drift"}

// newWeightFamily draws the parameters of a family. Its slow rates are down to 1e-12.
func newWeightFamily(source *rand.Rand, name string, size int) weightFamily {
	drawDecades := func(decades float64) float64 { return math.Pow(10, -decades*source.Float64()) }
	slowRate, classCount, density := drawDecades(11), 2+source.IntN(min(size-1, 3)), 0.3+source.Float64()
	drawSparse := func() float64 { return source.Float64() * min(math.Floor(source.Float64()+density), 1) }
	choose := func(condition bool, then, otherwise float64) float64 {
		if condition {
			return then
		}
		return otherwise
	}
	conductances := make([]float64, size*size)
	for i := range conductances {
		conductances[i] = drawSparse() * drawDecades(12)
	}
	return map[string]weightFamily{
		"fast":       func(_, _ int) float64 { return drawSparse() },
		"lazy":       func(from, to int) float64 { return choose(from == to, 1, slowRate*drawSparse()) },
		"multiscale": func(from, to int) float64 { return choose(from == to, 1, drawSparse()*drawDecades(12)) },
		"blocks": func(from, to int) float64 {
			return choose(from%classCount == to%classCount, source.Float64(), slowRate*drawSparse()*drawDecades(2))
		},
		"reversible": func(from, to int) float64 { return conductances[min(from, to)*size+max(from, to)] },
		"transient": func(from, to int) float64 {
			return choose(to/classCount <= from/classCount, drawSparse()*choose(to/classCount == from/classCount, 1, drawDecades(11)), 0)
		},
		"periodic": func(from, to int) float64 {
			return choose((from+1)%classCount == to%classCount, source.Float64(), slowRate*drawSparse())
		},
		"drift": func(from, to int) float64 {
			return choose(to == from+1, 1, choose(to == from || to == from-1, drawDecades(4), choose(to == 0, conductances[from], 0)))
		},
	}[name]
}

// drawChain redraws a family until its chain converges.
func drawChain(source *rand.Rand, family string, maxSize int) [][]float64 {
	for {
		rows := make([][]float64, 2+source.IntN(maxSize-1))
		getWeight := newWeightFamily(source, family, len(rows))
		for from := range rows {
			for to := range rows {
				rows[from] = append(rows[from], getWeight(from, to))
			}
			sum := floats.Sum(rows[from])
			for to := range rows {
				rows[from][to] /= sum
			}
		}
		if _, err := matrix.FromRows(rows, nil); err == nil {
			return rows
		}
	}
}

// matchesDigits reports whether a value is within one unit of its last printed digit.
func matchesDigits(value float64, expected *big.Float) bool {
	text := strconv.FormatFloat(value, 'e', -1, 64)
	mantissa, exponentText, _ := strings.Cut(text, "e")
	exponent, _ := strconv.Atoi(exponentText)
	_, decimals, _ := strings.Cut(mantissa, ".")
	difference, _ := newBig(0).SetString(text)
	return computeLog10(difference.Abs(difference.Sub(difference, expected))) <= float64(exponent-len(decimals))
}

// accuracyCounts are the results that were checked, and those that were less than fully determined.
type accuracyCounts struct{ results, beyondHorizon, ranges, rows, unresolvedRows, coarseEigenvalues int }

// resultChecker compares the result for a permuted chain with the reference.
type resultChecker struct {
	*testing.T
	*accuracyCounts
	*referenceChain
	label  string
	starts []int // states of the reference
}

func (c resultChecker) checkStationary(r *Result, order []int) {
	for state, probability := range r.Stationary {
		expected := c.stationary[order[state]]
		if rounded, _ := expected.Float64(); !matchesDigits(probability, expected) || math.Abs(probability-rounded) > 1e-12*rounded {
			c.Errorf("%s: state %d has probability %v; expected %.20g", c.label, state, probability, expected)
		}
	}
}

func (c resultChecker) checkMixingTime(threshold float64, step, low, high *int64) {
	isReached := func(t int64) bool {
		tv, _ := c.computeDistances(t, c.starts)
		return tv.Cmp(newBig(threshold)) <= 0
	}
	switch {
	case step != nil:
		low, high = step, step
	case low == nil:
		c.beyondHorizon++
		low = new(engine.MaxSteps + 1)
	default:
		c.ranges++
	}
	if *low > 0 && isReached(*low-1) || high != nil && !isReached(*high) {
		c.Errorf("%s: the mixing time at %g is not in the range from %d", c.label, threshold, *low)
	}
}

func (c resultChecker) checkRow(row Row) {
	tv, diameter := c.computeDistances(row.T, c.starts)
	c.rows++
	for expected, actual := range map[*big.Float][3]*engine.Number{tv: {&row.TV, &row.Log10TV, row.Log10Error}, diameter: {row.D, row.Log10D, row.Log10DError}} {
		value, log10, expectedLog10 := float64(*actual[0]), float64(*actual[1]), computeLog10(expected)
		var valid bool
		switch {
		case expectedLog10 < -150: // the reference's own rounding may show
			valid = !(log10 > -149)
		case actual[0].Known():
			valid = value != 0 && matchesDigits(value, expected) && matchesDigits(log10, newBig(expectedLog10))
		default:
			c.unresolvedRows++
			valid = expectedLog10 <= float64(*actual[2])
		}
		if !valid {
			c.Errorf("%s: step %d has %v with logarithm %v; expected %.20g", c.label, row.T, value, log10, expected)
		}
	}
}

func (c resultChecker) checkEigenvalue(e *Eigenvalue, expected float64) {
	if e == nil || e.Error > 1e-10 {
		c.coarseEigenvalues++
	}
	if e != nil && (math.Abs(e.Modulus-expected) > e.Error || math.Abs(math.Hypot(e.Real, e.Imaginary)-expected) > 2*e.Error || e.Modulus > 1) {
		c.Errorf("%s: the second eigenvalue is %+v; expected the modulus %v", c.label, *e, expected)
	}
}

// checkRandomChains solves each chain with its states in two orders.
func checkRandomChains(t *testing.T, chainCount, maxSize int) {
	t.Helper()
	var counts accuracyCounts
	for seed := range chainCount {
		source, family := rand.New(rand.NewPCG(uint64(seed), uint64(maxSize))), familyNames[seed%len(familyNames)]
		rows := drawChain(source, family, maxSize)
		c := resultChecker{T: t, accuracyCounts: &counts, referenceChain: newReferenceChain(rows)}
		c.label, c.starts = fmt.Sprintf("seed %d (%s, %d states)", seed, family, len(rows)), source.Perm(len(rows))[:max(source.IntN(5)-2, 0)]
		epsilon, modulus := []float64{1e-5, 1e-5, 0.25, 1e-30}[source.IntN(4)], c.computeSecondModulus()
		for _, order := range [][]int{slices.Sorted(slices.Values(source.Perm(len(rows)))), source.Perm(len(rows))} {
			permuted, starts := make([][]float64, len(rows)), []int{}
			for i, from := range order {
				for _, to := range order {
					permuted[i] = append(permuted[i], rows[from][to])
				}
			}
			for _, start := range c.starts {
				starts = append(starts, slices.Index(order, start))
			}
			m, err := matrix.FromRows(permuted, nil)
			check(t, err)
			r, err := Matrix(t.Context(), m, starts, Options{Epsilon: epsilon})
			check(t, err)
			counts.results++
			c.checkStationary(r, order)
			c.checkMixingTime(epsilon, r.MixingTime.Estimate, r.MixingTime.Low, r.MixingTime.High)
			c.checkMixingTime(0.5/math.E, r.MixingTime.TauMix, r.MixingTime.TauMixLow, r.MixingTime.TauMixHigh)
			c.checkRow(r.Curve[source.IntN(len(r.Curve))])
			c.checkRow(r.Curve[len(r.Curve)-1])
			c.checkEigenvalue(r.SecondEigenvalue, modulus)
		}
	}
	t.Logf("%+v", counts)
	// Ranges and missing values pass the checks above, so they must be rare.
	if max(counts.ranges, counts.unresolvedRows, counts.coarseEigenvalues) > counts.results/20 {
		t.Errorf("too few results are determined: %+v", counts)
	}
}

func TestRandomChainsMatchMultiplePrecision(t *testing.T) { checkRandomChains(t, 64, 6) }
