package discrete

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"sort"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/internal/meeting"
	"github.com/lockstep-mcmc/lockstep/engine/random"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// MaxCoordinates is the size of the largest [Hypercube].
const MaxCoordinates = 10_000_000

// Hypercube is the lazy walk on {0,1}ⁿ: a step writes a fair bit to a uniform
// coordinate. The coupling writes the same bit to the same coordinate of both
// copies, which meet once every coordinate that differs has been chosen.
type Hypercube struct {
	Size int
	// Apart is the number of coordinates in which two starts differ; by symmetry
	// nothing else about them matters. If it is 0, a corner is compared with the
	// uniform law.
	Apart int
}

// Validate returns an [input.Error] if the size or the starts are not allowed.
func (h Hypercube) Validate() error {
	return cmp.Or(
		input.Between("size", h.Size, 1, MaxCoordinates),
		input.Between("the number of coordinates apart", h.Apart, 0, h.Size),
	)
}

func (h Hypercube) formatIdentity() string { return fmt.Sprintf("hypercube %d %d", h.Size, h.Apart) }

func (h Hypercube) computeInitialDistance(*Design) float64 {
	if h.Apart > 0 {
		return 1
	}
	return 1 - math.Ldexp(1, -h.Size)
}

func (h Hypercube) scope() Scope {
	switch h.Apart {
	case 0:
		return WorstStart
	case h.Size:
		return WorstPair
	}
	return GivenStarts
}

// watched is the number of coordinates that can differ.
func (h Hypercube) watched() int { return cmp.Or(h.Apart, h.Size) }

// The witness counts the watched coordinates that agree with the first start.
func (h Hypercube) prepare(d *Design) error {
	n := float64(h.Size)
	d.Steps = meeting.FineSteps(d.horizon(int64(n*(math.Log(n)+50))), d.Options.At)
	d.setWitness(n*(math.Log(n)/2+d.logWitnessChains()), func(t int64) Threshold {
		if h.Apart > 0 {
			return Threshold{T: t, Least: h.Apart/2 + 1, Gain: 1}
		}
		return Threshold{T: t, Least: leastAgreement(h.Size, float64(t)), Gain: 1}
	})
	return nil
}

// leastAgreement is the number of agreeing coordinates from which a state is
// likelier at step t than under the uniform law, were both counts normal.
func leastAgreement(size int, t float64) int {
	n := float64(size)
	one, two := math.Exp(t*math.Log1p(-1/n)), math.Exp(t*math.Log1p(-min(2/n, 1))) // coordinates are still unchosen
	lead, variance := n*one/2, (n*(1-two)+n*n*(two-one*one))/4
	return sort.Search(size, func(agreeing int) bool {
		x := float64(agreeing) - n/2
		return x > 0 && (x >= lead || x*x/(n/4)-(x-lead)*(x-lead)/variance >= math.Log(variance/(n/4)))
	})
}

func (h Hypercube) simulation(d *Design, kernel *kernels.Set) engine.Simulation {
	bins, witnessBins := meeting.NewBins(d.Steps), meeting.NewBins(d.witnessSteps())
	collect := newDescent(kernel, h.watched(), func(left float64) float64 { return left / float64(h.Size) })
	return engine.Simulation{
		Plan: d.plan(leapPairs(h.watched()), witnessColumn+1, 1),
		NewBatch: func() engine.Batch {
			b := &cubeBatch{
				Hypercube: h, design: d, bins: bins, witnessBins: witnessBins, collect: collect,
				coins: make([]uint64, (h.watched()+63)/64), chosen: make([]int, len(d.Witness)+1),
			}
			return &leap{draw: b.draw}
		},
	}
}

func (h Hypercube) result(d *Design, tally engine.Tally, complete bool) *Result {
	law := d.law(tally, meetingColumn, 1, complete)
	curve := law.Curve(d.Options)
	chains := d.readWitness(curve, tally)
	r := d.newResult(curve, law, h.scope(), complete)
	r.WitnessPairs = chains
	r.setRate(1 - 1/float64(h.Size))

	n, mean := float64(h.Size), 0.0
	for left := n; left > 0; left-- {
		mean += n / left
	}
	r.setClosedForm("n·exp(−t/n)", mean, func(t float64) float64 { return n * math.Exp(-t/n) })
	return r
}

type cubeBatch struct {
	Hypercube
	design            *Design
	bins, witnessBins *meeting.Bins
	collect           descent
	coins             []uint64 // a fair bit for each watched coordinate
	chosen            []int    // the coordinates first chosen since the threshold before
	workspace
}

func (b *cubeBatch) draw(stream *random.Stream, pairs int, tally *engine.Tally) {
	waits := supply{fill: stream.Exponential}
	b.design.tallyWitness(tally, pairs, func(hits []int) { b.follow(stream, &waits, hits) })
	start := from(stream, b.Apart)
	if b.Apart == 0 {
		start = func(levels []float64) {
			for i := range levels {
				levels[i] = float64(b.toss(stream))
			}
		}
	}
	b.bins.Add(tally, meetingColumn, b.descend(stream, b.collect, pairs, start))
}

// toss draws new coins and counts the heads.
func (b *cubeBatch) toss(stream *random.Stream) (heads int) {
	for i := range b.coins {
		word := stream.Uint64()
		if i == len(b.coins)-1 {
			word >>= -b.watched() & 63
		}
		b.coins[i] = word
		heads += bits.OnesCount64(word)
	}
	return heads
}

// follow runs one pair for the witness. The k-th coordinate to be chosen takes
// the k-th coin, with heads for the first start's bit, and keeps it: later bits
// have the same law. A uniform start has those coins from the outset. So the
// first copy always agrees more, and a hit is that it alone reaches the threshold.
func (b *cubeBatch) follow(stream *random.Stream, waits *supply, hits []int) {
	witness, watched, allHeads := b.design.Witness, b.watched(), b.toss(stream)
	clear(b.chosen)
	b.collect.fall(watched, waits, b.witnessBins, b.chosen)
	chosen, counted, heads := 0, 0, 0
	for i, threshold := range witness {
		if chosen += b.chosen[i]; chosen == watched {
			return
		}
		for ; counted < chosen>>6; counted++ {
			heads += bits.OnesCount64(b.coins[counted])
		}
		second := heads + bits.OnesCount64(b.coins[counted]&(1<<(chosen&63)-1))
		first := second + watched - chosen
		if b.Apart == 0 {
			second = allHeads
		}
		hits[i] += count(first >= threshold.Least) - count(second >= threshold.Least)
	}
}
