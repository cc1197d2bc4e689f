package gibbs

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// Where a gap hardly passes from one even level to the next, the chain falls into
// segments with modes of their own. A segment whose growth is noisy can be the slowest in
// the mean and yet fade in every pair of a sample, beside a steady one. The sample's
// spread is then the steady segment's and shows nothing, and no resampling begins. So
// the rate's simulation also measures each segment alone.

const (
	// maxWeakCoupling is the fraction of a gap that crosses a segment's boundary in a step.
	maxWeakCoupling = 0.01
	maxSegmentCount = 8
	// A segment can be the slowest if its logarithmic rate is within this factor of the chain's.
	segmentRateRatio = 1.1
)

// levelRange is the even levels of indices first to end − 1.
type levelRange struct{ first, end int }

func (s *sampler) getAllLevels() levelRange { return levelRange{end: len(s.Start)} }

// listSegments cuts the even levels at the weakest couplings. It returns nil if none is weak.
func (s *sampler) listSegments() (segments []levelRange) {
	// getLogShare is that of a typical product in its sum with another.
	getLogShare := func(own, other int) float64 {
		return -math.Log1p(math.Exp(mathext.Digamma(s.alpha[other]) - mathext.Digamma(s.alpha[own])))
	}
	// Products 2i and 2i + 1, from 0, join the even level of index i − 1 to that of index i.
	getLogCoupling := func(i int) float64 {
		return min(getLogShare(2*i, 2*i-1)+getLogShare(2*i+1, 2*i), getLogShare(2*i+1, 2*i+2)+getLogShare(2*i, 2*i+1))
	}
	var cuts []int
	for i := 1; i < len(s.Start); i++ {
		if getLogCoupling(i) < math.Log(maxWeakCoupling) {
			cuts = append(cuts, i)
		}
	}
	if cuts == nil {
		return nil
	}
	slices.SortStableFunc(cuts, func(i, j int) int { return cmp.Compare(getLogCoupling(i), getLogCoupling(j)) })
	cuts = append(cuts[:min(len(cuts), maxSegmentCount-1)], 0, len(s.Start))
	slices.Sort(cuts)
	for i, end := range cuts[1:] {
		segments = append(segments, levelRange{first: cuts[i], end: end})
	}
	return segments
}

// lacksSlowSegment reports whether a row varies far less than it would if it held the mode
// of a slow segment, at a step by which independent pairs no longer show that mode.
func (s scores) lacksSlowSegment(rate *rateEstimate) bool {
	const maxSampledVariance, tolerance = 4, 16 // the former of one pair's logarithm
	if rate == nil {
		return false
	}
	observed := s.unevenness() * float64(s.pairs()/s.columns[blockLog].Count)
	return slices.ContainsFunc(rate.SlowSegments, func(segment growthRate) bool {
		predicted := s.predictPairVariance(rate, segment)
		return predicted > maxSampledVariance && predicted > tolerance*observed
	})
}
