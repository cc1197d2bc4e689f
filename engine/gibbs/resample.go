package gibbs

import (
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/random"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// The mean gap comes to rest on ever rarer pairs. So a population is resampled,
// in proportion to each pair's mass, the weighted size of its gap, whenever its
// effective size has halved. That leaves the mean of every score unchanged
// (Del Moral, "Feynman-Kac Formulae", 2004).

// Sizes of gaps, as binary exponents.
const (
	linearExponent = -70  // below this, second-order terms are under rounding error
	driftExponent  = -134 // linear gaps below this are rescaled to the above
	vanishExponent = -470 // the squares of smaller scores would underflow
)

// upkeep says when a population is next looked at. Looking costs about a tenth
// of a step, so it is done less often the longer nothing has happened.
type upkeep struct {
	Next      int64   // the step
	Since     int64   // the step of the last resampling or steep fall
	Size      float64 // the largest gap, when last seen
	Resampled int64   // how many times
}

// growth records the factors by which the mean mass changed over each whole
// span of steps but the first, which holds the transient.
type growth struct {
	Factors, Logs engine.Moments
	Last          engine.Moments // the mean mass at the end of the last span
}

// masses are the totals of a population's masses.
type masses struct{ sum, squares, largestGap float64 }

// getMean returns the mean mass of the population, as one observation.
func (m masses) getMean(p *population) engine.Moments {
	return engine.Moments{Count: 1, Mean: m.sum / float64(p.Pairs), Scale: p.Scale}
}

// maintain keeps a population's gaps in range and its masses even.
func (s *stepper) maintain(p *population, stream *random.Stream) error {
	if err := s.extent.check(); err != nil {
		return err
	}
	m := s.weigh(p)
	if m.largestGap < 0x1p-100*p.Upkeep.Size {
		p.Upkeep.Since = p.T
	}
	if m.largestGap < math.Ldexp(1, vanishExponent) {
		p.Vanished = true
		for _, even := range p.Even {
			s.kernel.Fill(even.Gap, math.Ldexp(1, vanishExponent))
			clear(even.Gap[p.Pairs:])
		}
		m = s.weigh(p)
	}
	p.Linear = p.Linear || m.largestGap < math.Ldexp(1, linearExponent)
	if m.largestGap < math.Ldexp(1, driftExponent) {
		_, exponent := math.Frexp(m.largestGap)
		for _, even := range p.Even {
			s.kernel.ScaleShift(even.Gap, even.Gap, math.Ldexp(1, linearExponent-exponent), 0)
		}
		p.Scale += int64(exponent - linearExponent)
		m = s.weigh(p)
	}
	p.Upkeep.Size = m.largestGap
	if s.Span > 0 && p.T%s.Span == 0 {
		p.Growth.record(m.getMean(p))
	}

	// The first resampling waits longer, since it ends the pairs' independence.
	share := 0.5
	if p.Upkeep.Resampled == 0 {
		share = 0.25
	}
	if p.T >= s.Switch && m.sum*m.sum < share*float64(p.Pairs)*m.squares {
		s.resample(p, stream, m.sum/float64(p.Pairs))
		p.Upkeep.Since = p.T
		p.Upkeep.Resampled++
	}
	p.Upkeep.Next = p.T + min(1+(p.T-p.Upkeep.Since)/2, 16)
	if s.Span > 0 {
		p.Upkeep.Next = min(p.Upkeep.Next, (p.T/s.Span+1)*s.Span)
	}
	return nil
}

// weigh fills the stepper's columns size and mass.
func (s *stepper) weigh(p *population) masses {
	size := s.size[:len(p.Weight)]
	clear(size)
	for _, even := range p.Even {
		s.kernel.AddAbs(size, size, even.Gap)
	}
	var sums [3][kernels.Lanes]float64
	s.kernel.Weigh(s.mass[:len(size)], size, p.Weight, &sums)
	return masses{kernels.Total(&sums[0]), kernels.Total(&sums[1]), slices.Max(sums[2][:])}
}

func (g *growth) record(mass engine.Moments) {
	if g.Last.Count > 0 {
		factor := engine.Moments{Count: 1, Mean: mass.Mean / g.Last.Mean, Scale: mass.Scale - g.Last.Scale}
		g.Factors.Merge(factor)
		g.Logs.Merge(engine.Observe(portableLogMean(factor)))
	}
	g.Last = mass
}

func portableLogMean(m engine.Moments) float64 {
	return math.FMA(float64(m.Scale), math.Ln2, portableLog(m.Mean))
}

// move copies one lane over another.
type move struct{ to, from int32 }

// resample gives every pair the same mass, by systematic resampling (Kitagawa
// 1996). Pairs that are chosen stay in place; their extra copies fill the lanes
// of those that are not.
func (s *stepper) resample(p *population, stream *random.Stream, meanMass float64) {
	moves := s.chooseMoves(s.mass[:p.Pairs], meanMass, float64(stream.Uint64()>>11)*0x1p-53)
	size := s.size[:len(p.Weight)]
	apply(moves, size)
	for lane := p.Pairs; lane < len(size); lane++ {
		size[lane] = 1
	}
	fraction, exponent := math.Frexp(meanMass)
	p.Scale += int64(exponent - linearExponent)
	s.kernel.Reciprocal(p.Weight, size, math.Ldexp(fraction, linearExponent))
	for _, even := range p.Even {
		apply(moves, even.U)
		apply(moves, even.Gap)
		if p.Linear {
			s.kernel.Multiply(even.Gap, even.Gap, p.Weight, new([kernels.Lanes]float64))
		} else {
			apply(moves, even.W)
		}
	}
	if p.Linear {
		s.kernel.Fill(p.Weight, 1)
		p.Upkeep.Size = math.Ldexp(1, linearExponent)
	}
}

// chooseMoves lays the masses end to end, in units of their mean, and gives
// each pair a copy for every whole number, less offset, that it covers.
func (s *stepper) chooseMoves(mass []float64, mean, offset float64) []move {
	moves, vacant := s.moves, s.vacant
	extra, vacancies, chosen, reach, scale := 0, 0, 0, offset, 1/mean
	for lane, m := range mass {
		reach += float64(m * scale)
		copies := min(int(reach), len(mass)) - chosen
		chosen += copies
		vacant[vacancies] = int32(lane)
		vacancies += 1 - min(copies, 1)
		for ; copies > 1; copies-- {
			moves[extra].from = int32(lane)
			extra++
		}
	}
	// Rounding can lose the last copy, with a chance of about 1e-13.
	for ; extra < vacancies; extra++ {
		moves[extra].from = int32(slices.Index(mass, slices.Max(mass)))
	}
	for i := range moves[:extra] {
		moves[i].to = vacant[i]
	}
	return moves[:extra]
}

func apply(moves []move, column []float64) {
	for _, m := range moves {
		column[m.to] = column[m.from]
	}
}
