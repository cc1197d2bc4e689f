package gibbs

import (
	"math"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/random"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// growthRate is the logarithm of the factor by which populations of one size
// change their mean mass per step.
type growthRate struct {
	MeanLog, StdErr float64
	Correction      float64 // ln E[f] − E[ln f]: by this much MeanLog is low
	Freedom         int64   // of StdErr
	Underflowed     bool    // the gaps fell too fast for float64, and the other fields are 0
}

// getUnbiasedHigh counts the correction twice, since that of small populations can be half their bias.
func (g growthRate) getUnbiasedHigh() float64 { return g.MeanLog + 2*g.Correction }

func readGrowthRate(tally engine.Tally, span int64) growthRate {
	var window engine.Tally
	for row := burnInSpans; row < tally.Rows(); row++ {
		window.Merge(engine.Tally{Cells: tally.Row(row)})
	}
	factors, logs, steps := window.Cells[growthFactor], window.Cells[growthLog], float64(span)
	if window.Cells[growthUnderflow].Count > 0 {
		return growthRate{Underflowed: true}
	}
	return growthRate{
		MeanLog: logs.Mean / steps, StdErr: logs.StdErr() / steps,
		Correction: max(0, factors.LogMean()-logs.Mean) / steps, Freedom: logs.Count - 1,
	}
}

// The columns of a [growthBatch], with one observation for each population.
const (
	growthFactor    = iota // of the mean mass since the previous row
	growthLog              // its logarithm
	growthUnderflow        // only of populations whose gaps have vanished
	growthColumns
)

// growthBatch starts in the stationary law, with one infinitesimal gap at every
// even level of a range. The gaps of the other levels stay 0.
type growthBatch struct {
	mover
	levels levelRange
}

func (s *sampler) newGrowthBatch(kernel *kernels.Set, pairs int, levels levelRange) *growthBatch {
	return &growthBatch{stepper: s.newStepper(kernel, pairs, schedule{}), levels: levels}
}

func (b *growthBatch) Start(stream *random.Stream, pairs int) error {
	p, gap := &b.population, math.Ldexp(1, linearExponent)
	if err := b.start(p, stream, pairs); err != nil {
		return err
	}
	for _, even := range p.Even {
		copy(even.U, even.W)
		b.kernel.Fill(even.Gap, gap)
		clear(even.Gap[pairs:])
	}
	b.clearOuterGaps()
	p.Linear, p.Upkeep.Size = true, gap
	p.Growth.Last = b.getMeanMass()
	return nil
}

func (b *growthBatch) Advance(stream *random.Stream, steps int64) error {
	for range steps {
		if err := b.mover.Advance(stream, 1); err != nil {
			return err
		}
		b.clearOuterGaps()
	}
	return nil
}

func (b *growthBatch) clearOuterGaps() {
	for i, even := range b.population.Even {
		if i < b.levels.first || i >= b.levels.end {
			clear(even.Gap)
		}
	}
}

func (b *growthBatch) Score(stream *random.Stream, _ int, columns []engine.Moments) error {
	if err := b.Advance(stream, 1); err != nil {
		return err
	}
	p, mass := &b.population, b.getMeanMass()
	if p.Vanished || mass.Mean < math.Ldexp(1, vanishExponent) {
		columns[growthUnderflow] = engine.Observe(1)
		return nil
	}
	p.Growth = growth{Last: p.Growth.Last}
	p.Growth.record(mass)
	columns[growthFactor], columns[growthLog] = p.Growth.Factors, p.Growth.Logs
	return nil
}

func (b *growthBatch) getMeanMass() engine.Moments {
	p := &b.population
	return b.weigh(p).getMean(p)
}
