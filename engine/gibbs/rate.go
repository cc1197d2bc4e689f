package gibbs

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/random"
)

// The long-run rate is the chain's second eigenvalue, and a curve may end long
// before it shows. So the rate has a simulation of its own, which begins where the
// curve would end: in the stationary law, with infinitesimal gaps. Its horizon
// follows from the chain's relaxation time, not from the options.

const (
	// The simulation has rateSpans equal spans, of which the first are burn-in. In
	// each the mean gap falls by the factor exp(−minSpanDecay) or more.
	rateSpans, burnInSpans = 12, 4
	minSpanDecay           = 1.25
	minSpanSteps           = 4
	// Spans are up to maxSpanStretch times longer than that, while the simulation
	// stays within rateCostFraction of the main run's pair-steps.
	maxSpanStretch   = 16
	rateCostFraction = 0.05
	// A simulation that costs more than both the main run and negligibleVariates is skipped.
	negligibleVariates = 2e7

	// Populations of two sizes show the bias that resampling leaves.
	largePopulationCount = 2
	smallPopulationCount = 16
	smallPopulationSize  = blockPairs / 16
	ratePairs            = largePopulationCount*blockPairs + smallPopulationCount*smallPopulationSize

	// transientLogError bounds how far other eigenvalues, however near, move the
	// logarithm of the mean gap within the window. It holds for a slowest mode with a
	// third of the initial gap.
	transientLogError = 0.5
	// rareStateDecay is the decay, in natural logarithms, that a window needs to show
	// half the bias that rare states cause. It was measured against quadrature.
	rareStateDecay = 60
)

// rateEstimate describes the decay of infinitesimal gaps between steps From and To.
type rateEstimate struct {
	From, To     int64
	Large, Small growthRate
	// SlowSegments are those segments that, taken alone, decay about as slowly as the chain.
	SlowSegments []growthRate
}

func (e *rateEstimate) getLogRate() float64 { return e.Large.MeanLog + e.Large.Correction }

// getInterval allows for sampling error, for the transient, and for the bias of
// resampling. Where the slowest mode is spread over rare states, that bias falls so
// slowly with the size that as much remains as the two sizes differ by.
func (e *rateEstimate) getInterval(c engine.Confidence) *engine.Rate {
	value, steps := e.getLogRate(), float64(e.To-e.From)
	halfWidth := c.Student(e.Large.Freedom)*e.Large.StdErr + transientLogError/steps
	bias := max(e.Large.MeanLog-e.Small.MeanLog, e.Small.Correction) + e.Small.Correction*rareStateDecay/math.Abs(value*steps)
	high := value + halfWidth + bias
	for _, segment := range e.SlowSegments { // the populations may have lost its mode
		high = max(high, segment.getUnbiasedHigh()+c.Student(segment.Freedom)*segment.StdErr)
	}
	return &engine.Rate{
		Value: math.Exp(value), Low: math.Exp(e.Large.MeanLog - halfWidth), High: min(1, math.Exp(high)),
		From: e.From, To: e.To,
	}
}

// selectRate returns the long-run rate, or nil if it is not determined. A reliable curve
// that goes far beyond the rate's simulation measures it more precisely, unless it is
// between two starts: their gap may hold almost nothing of the slowest mode.
func (d *Design) selectRate(r *engine.Result) *engine.Rate {
	if !d.hasIsolatedRate() {
		return nil
	}
	rate := d.Rate.getInterval(engine.Confidence(d.Options.Confidence))
	if d.Problem.Versus != nil || !r.TailReliable || r.UpperDecay == nil || r.UpperDecay.From < rate.To {
		return rate
	}
	// The gap from a stationary draw is at least about 1/√shape at every level.
	far, logError := *r.UpperDecay, transientLogError+math.Log1p(2*slices.Max(d.Problem.A))/2
	transient := math.Exp(logError / float64(far.To-far.From))
	if far.Low, far.High = far.Low/transient, far.High*transient; rate.Low <= far.Low && far.High <= rate.High {
		return &far
	}
	return rate
}

// estimateRate returns nil if the chain is too slow for the run's size, or if its
// stationary law or its gaps leave the range of float64.
func (d *Design) estimateRate(ctx context.Context, b bench) (*rateEstimate, error) {
	stationary := newSampler(Problem{Model: d.Problem.Model, Start: d.Problem.Start})
	stream, pairStepsPerSpanStep := b.root.Split(rateStream), float64(ratePairs*rateSpans)
	budget := d.Plan.PairSteps()
	if size := populationSize(d.Options); size >= leastTailPopulation {
		budget *= blockPairs / float64(size) // small populations need the rate for their tail too
	}
	maxSpan := min(max(budget, negligibleVariates/float64(d.Problem.Depth()))/pairStepsPerSpanStep, float64(engine.MaxSteps))
	if maxSpan < minSpanSteps {
		return nil, nil
	}
	span, err := stationary.findMinSpan(ctx, stream.Split(0), int64(maxSpan), b.meter)
	if span == 0 {
		return nil, ignoreRangeError(err)
	}
	span = max(span, int64(min(float64(maxSpanStretch*span), rateCostFraction*d.Plan.PairSteps()/pairStepsPerSpanStep)))

	measure := func(size, count int64, levels levelRange, streamIndex int) (growthRate, error) {
		plan := engine.Plan{Pairs: size * count, Columns: growthColumns, StepCost: d.Problem.Depth()}
		for row := range int64(rateSpans) {
			plan.Rows = append(plan.Rows, engine.PlanRow{T: (row + 1) * span, Blocks: count})
		}
		tally, err := b.run(ctx, engine.Simulation{Plan: plan, Stream: stream.Split(uint64(streamIndex)), NewBatch: func() engine.Batch {
			return stationary.newGrowthBatch(b.kernel, int(size), levels)
		}})
		if err != nil {
			return growthRate{}, err
		}
		return readGrowthRate(tally, span), nil
	}
	e := &rateEstimate{From: burnInSpans * span, To: rateSpans * span}
	var largeErr, smallErr error
	e.Large, largeErr = measure(blockPairs, largePopulationCount, stationary.getAllLevels(), 1)
	e.Small, smallErr = measure(smallPopulationSize, smallPopulationCount, stationary.getAllLevels(), 2)
	if err := cmp.Or(largeErr, smallErr); err != nil || e.Large.Underflowed || e.Small.Underflowed {
		return nil, ignoreRangeError(err)
	}
	for i, levels := range stationary.listSegments() {
		segment, err := measure(smallPopulationSize, smallPopulationCount, levels, 3+i)
		if err != nil {
			return nil, ignoreRangeError(err)
		}
		if !segment.Underflowed && segment.getUnbiasedHigh() > segmentRateRatio*e.getLogRate() {
			e.SlowSegments = append(e.SlowSegments, segment)
		}
	}
	return e, nil
}

// ignoreRangeError drops the error of a state outside float64's range, which a
// curve between two starts need not reach.
func ignoreRangeError(err error) error {
	if _, isInput := errors.AsType[*input.Error](err); isInput {
		return nil
	}
	return err
}

// findMinSpan returns the shortest span that is allowed, or 0 if that exceeds maxSteps.
func (s *sampler) findMinSpan(ctx context.Context, stream *random.Stream, maxSteps int64, meter *engine.Meter) (int64, error) {
	const pairs = 4 * smallPopulationSize
	b := s.newGrowthBatch(stream.Kernel(), pairs, s.getAllLevels())
	if err := b.Start(stream, pairs); err != nil {
		return 0, err
	}
	p := &b.population
	for initial := portableLogMean(p.Growth.Last); p.T < 2*maxSteps; {
		steps := min(max(1, p.T/16), engine.RangeSteps(pairs, s.Depth()))
		if err := cmp.Or(ctx.Err(), b.Advance(stream, steps)); err != nil {
			return 0, err
		}
		meter.Add(steps * pairs)
		// The decay is measured over two spans, so that a fast first step does not decide it.
		if p.T >= 2*minSpanSteps && !(portableLogMean(b.getMeanMass())-initial > -2*minSpanDecay) {
			return p.T / 2, nil
		}
	}
	return 0, nil
}
