package exact

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/internal/parallel"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// ValidateMatrix returns an [input.Error] if [Matrix] would refuse its arguments.
func ValidateMatrix(m *matrix.Matrix, starts []int, o Options) error {
	if err := discrete.ValidateStarts(m, starts); err != nil {
		return err
	}
	if m.States() > matrix.MaxDense {
		return input.Errorf("the chain has %d states; exact takes at most %d, and tv up to %d", m.States(), matrix.MaxDense, matrix.MaxStates)
	}
	return o.Validate()
}

// Matrix computes Δ(t), D(t), the stationary law and the second eigenvalue of a
// chain. Given one start, it takes the distance from there in place of Δ(t);
// given two, that between them. If ctx ends first, the result is not complete.
func Matrix(ctx context.Context, m *matrix.Matrix, starts []int, o Options) (*Result, error) {
	if err := ValidateMatrix(m, starts, o); err != nil {
		return nil, err
	}
	stationary, logStationary, err := m.StationaryWithLogs()
	if err != nil {
		return nil, err
	}
	r := &Result{Distance: discrete.WorstStart, Curve: []Row{}, MixingTime: MixingTime{Epsilon: o.Epsilon}, Notes: m.Notes()}
	if len(starts) > 0 {
		r.Distance = discrete.GivenStarts
	}
	r.setStationary(m, stationary, logStationary)
	zeroth, first := newInitialPowers(m, stationary, parallel.ThreadLimit(o.Threads))
	s := &matrixSolver{
		ctx: ctx, matrix: m, squares: []*power{first},
		lumping: lumpEqualRows(ctx, m, starts, logStationary),
		starts:  starts,
	}
	s.tabulateCurve(r, zeroth, o)
	s.setRate(r, logStationary)
	r.Complete = ctx.Err() == nil
	return r, nil
}

// setStationary stores the states and the known digits of the stationary law.
func (r *Result) setStationary(m *matrix.Matrix, stationary, logStationary []float64) {
	// Each state on a path can pass the rounding of its entries on to the next.
	relativeError := float64(m.States()) * roundoff
	var logs []engine.Number
	for state, probability := range stationary {
		logProbability := logStationary[state]
		logs = append(logs, engine.Number(roundToError(logProbability/math.Ln10, relativeError-logProbability*roundoff)))
		if probability < minNormal && !math.IsInf(logProbability, -1) {
			probability, r.Log10Stationary = 0, []engine.Number{}
		}
		r.States, r.Stationary = append(r.States, m.Name(state)), append(r.Stationary, roundToError(probability, 2*probability*relativeError))
	}
	if r.Log10Stationary != nil {
		r.Log10Stationary = logs
	}
}

// matrixSolver holds the state of one call of [Matrix].
type matrixSolver struct {
	powerCache
	lumping
	starts []int
}

// setRate stores the second eigenvalue, and the rate if it applies to the starts.
func (s *matrixSolver) setRate(r *Result, logStationary []float64) {
	eigenvalue := s.findSecondEigenvalue(logStationary)
	if s.ctx.Err() != nil {
		return
	}
	switch r.SecondEigenvalue = eigenvalue.roundToKnownDigits(); {
	case s.zeroDistanceStep < math.MaxInt64:
		r.Rate = &Rate{}
	case r.SecondEigenvalue == nil:
	case len(s.starts) == 0 || s.reduced.States() == 2 || s.excitesSlowestMode(s.starts):
		r.Rate = &Rate{Value: r.SecondEigenvalue.Modulus, Error: r.SecondEigenvalue.Error}
	case s.ctx.Err() == nil:
		r.Notes = append(r.Notes, "rate is null: the distance from these starts may fall faster than the second eigenvalue's modulus, which bounds it")
	}
	if r.SecondEigenvalue == nil {
		r.Notes = append(r.Notes, fmt.Sprintf("the second eigenvalue is too sensitive to rounding for any digit to be known; its modulus is at most %g",
			math.Ceil(1000*s.boundSecondModulus())/1000))
	}
}

// maxSmallStates is the size up to which a curve has all the usual rows.
const maxSmallStates = 256

// nextStep returns the row after step t. A large matrix has every step to 16,
// and then 24, 32, 48, 64, …, each of which takes one product.
func nextStep(t int64, states int, at []int64) int64 {
	next := engine.NextUsualStep(t)
	if states > maxSmallStates && t >= 16 {
		unit := int64(1) << (bits.Len64(uint64(t)) - 2)
		next = (t/unit + 1) * unit
	}
	for _, asked := range at {
		if asked > t {
			next = min(next, asked)
		}
	}
	return next
}

// crossing brackets the first step at which the distance is at most a threshold.
type crossing struct {
	logThreshold float64
	low, high    *int64
}

// isChangedBy reports whether a step with distance d would set an end of the bracket.
func (c *crossing) isChangedBy(d distance) bool {
	return c.low == nil && d.mayBeAtMost(c.logThreshold) || c.high == nil && d.isAtMost(c.logThreshold)
}

// recordStep takes the distance at step t, and its mean decrease per step since the last row.
func (c *crossing) recordStep(t int64, d distance, logDecrease float64) {
	if !c.isChangedBy(d) {
		return
	}
	// Where a step moves the distance by far more than its error, agreement with the
	// threshold is no coincidence but a tie, as with 0.1ᵗ and 1e-5.
	const tieRatio = 1e7
	isTie := c.low == nil && min(logDecrease, c.logThreshold) > d.logError+math.Log(tieRatio)
	if c.low = cmp.Or(c.low, &t); isTie || d.isAtMost(c.logThreshold) {
		c.high = &t
	}
}

// getSteps returns the step if it is determined, and otherwise its bounds.
func (c *crossing) getSteps() (step, low, high *int64) {
	if c.high != nil && *c.low == *c.high {
		return c.high, nil, nil
	}
	return nil, c.low, c.high
}

// tabulateCurve fills in the curve and the mixing times, from the power of step 0.
func (s *matrixSolver) tabulateCurve(r *Result, p *power, o Options) {
	epsilon, tauMix := &crossing{logThreshold: math.Log(o.Epsilon)}, &crossing{logThreshold: logMix}
	isReached := func(t int64, d distance) bool {
		if t >= s.zeroDistanceStep {
			d = zeroDistance
		}
		return epsilon.isChangedBy(d) || tauMix.isChangedBy(d)
	}
	horizon, lastRequested := cmp.Or(o.Steps, engine.MaxSteps), slices.Max(append([]int64{1, o.Steps}, o.At...))
	previousStep, logPrevious := int64(-1), math.Ln2
	for {
		tv, diameter := zeroDistance, zeroDistance
		if p.t < s.zeroDistanceStep {
			tv = p.measureDistance(s.starts)
		}
		if p.t < s.zeroDiameterStep {
			diameter = distance{p.logDiameter(s.ctx), p.estimateLogError()}
		}
		if s.ctx.Err() != nil {
			break
		}
		logDecrease := logPrevious + math.Log(-math.Expm1(tv.logValue-logPrevious)/float64(p.t-previousStep))
		epsilon.recordStep(p.t, tv, logDecrease)
		tauMix.recordStep(p.t, tv, logDecrease)
		if p.t > 0 {
			r.appendRow(p.t, tv, &diameter)
		}
		if p.t == horizon || p.t >= lastRequested && epsilon.high != nil && tauMix.high != nil {
			break
		}
		next := s.advanceTo(p, min(nextStep(p.t, len(r.States), o.At), horizon))
		if next.t > p.t+1 && isReached(next.t, next.measureDistance(s.starts)) {
			next = s.findCrossing(p, s.starts, next.t, isReached)
		}
		previousStep, logPrevious, p = p.t, tv.logValue, next
	}
	mixing := &r.MixingTime
	mixing.Estimate, mixing.Low, mixing.High = epsilon.getSteps()
	mixing.TauMix, mixing.TauMixLow, mixing.TauMixHigh = tauMix.getSteps()
	if p.t == engine.MaxSteps && (epsilon.low == nil || tauMix.low == nil) {
		r.Notes = append(r.Notes, fmt.Sprintf("the chain has not mixed by step %.0g, the last that is allowed", float64(p.t)))
	}
	if mixing.Low != nil || mixing.TauMixLow != nil {
		r.Notes = append(r.Notes, "near a mixing time the distance changes by less than its rounding error per step, so that time is given as a range")
	}
}
