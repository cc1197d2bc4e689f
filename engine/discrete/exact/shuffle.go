package exact

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/lockstep-mcmc/lockstep/engine/discrete/internal/parallel"
)

// MaxCards is the size of the largest deck. It has 281,589 cycle types.
const MaxCards = 52

// Shuffle computes Δ(t) for the shuffle by random transpositions. The deck is
// uniform given its cycle type, so the type alone has the same distance. If ctx
// ends first, the result is not complete.
func Shuffle(ctx context.Context, size int, o Options) (*Result, error) {
	if err := validate(size, MaxCards, o); err != nil {
		return nil, err
	}
	deck := newDeck(ctx, size)
	deck.threads = parallel.ThreadLimit(o.Threads)
	return curve(deck.at).tabulate(o, max(0, 1-2/float64(size))), nil
}

// A move holds the number of the type that it leads to, and below it how many
// of the n² choices of a card and a position make it.
type move uint32

const waysBits = 12

// deck follows the density of the cycle type, less 1, with respect to the
// uniform law. The chain is reversible, so a step averages it over the moves.
type deck struct {
	ctx     context.Context
	threads parallel.ThreadLimit
	n       int
	uniform []float64
	offsets []int32
	moves   []move

	excess, next []float64
	logs         []float64 // log Δ(t) so far
}

// cycles is a run of equal cycles in a type.
type cycles struct{ length, count int }

// eachType visits the types of n cards, whose last is the identity's.
func eachType(n, longest int, prefix []cycles, visit func([]cycles)) {
	if n == 0 {
		visit(prefix)
	}
	for length := min(n, longest); length > 0; length-- {
		for count := n / length; count > 0 && (length > 1 || count == n); count-- {
			eachType(n-length*count, length-1, append(prefix, cycles{length, count}), visit)
		}
	}
}

func newDeck(ctx context.Context, n int) *deck {
	// A type's key is the sum of a code for each cycle. The tests show that no two
	// types of one size share a key.
	var code [MaxCards + 1]uint64
	for i, source := 0, rand.NewPCG(1, 2); i < len(code); i++ {
		code[i] = source.Uint64()
	}
	keyOf := func(runs []cycles) (key uint64) {
		for _, run := range runs {
			key += uint64(run.count) * code[run.length]
		}
		return key
	}
	d, numbers := &deck{ctx: ctx, n: n, offsets: []int32{0}}, map[uint64]move{}
	eachType(n, n, make([]cycles, 0, n), func(runs []cycles) {
		chance := 1.0
		for _, run := range runs {
			for i := range run.count {
				chance /= float64(run.length * (i + 1))
			}
		}
		numbers[keyOf(runs)], d.uniform = move(len(numbers)), append(d.uniform, chance)
	})

	add := func(key uint64, ways int) {
		if ways > 0 {
			d.moves = append(d.moves, numbers[key]<<waysBits|move(ways))
		}
	}
	eachType(n, n, make([]cycles, 0, n), func(runs []cycles) {
		key := keyOf(runs)
		for i, run := range runs {
			a, cards := run.length, run.length*run.count
			for piece := 1; 2*piece <= a; piece++ { // two cards of one cycle split it
				add(key-code[a]+code[piece]+code[a-piece], cards*min(2, 1+a-2*piece))
			}
			if run.count > 1 { // cards of two cycles join them
				add(key-2*code[a]+code[2*a], cards*(cards-a))
			}
			for _, other := range runs[:i] {
				add(key-code[a]-code[other.length]+code[a+other.length], 2*cards*other.length*other.count)
			}
		}
		d.offsets = append(d.offsets, int32(len(d.moves)))
	})

	identity := len(d.uniform) - 1
	d.excess, d.next = make([]float64, len(d.uniform)), make([]float64, len(d.uniform))
	d.excess[identity] = 1 / d.uniform[identity]
	d.measure()
	return d
}

// settled is the logarithm of a distance from which only the eigenvalues
// ±(1 − 2/n) are left, to within rounding.
const settled = -36

func (d *deck) at(t int64) float64 {
	last := int64(len(d.logs) - 1)
	for ; last < t && (last < 2 || d.logs[last] > settled); last++ {
		if d.ctx.Err() != nil {
			return math.NaN()
		}
		d.step()
	}
	switch {
	case t <= last:
		return d.logs[t]
	case d.n <= 2:
		return math.Inf(-1)
	}
	last -= (t - last) & 1
	return d.logs[last] + float64(t-last)*math.Log1p(-2/float64(d.n))
}

func (d *deck) step() {
	n := float64(d.n)
	d.threads.RunRanges(len(d.excess), 1<<13, func(first, end int) {
		excess := d.excess
		for i := first; i < end; i++ {
			moves := d.moves[d.offsets[i]:d.offsets[i+1]]
			sum, other := n*excess[i], 0.0
			for ; len(moves) >= 2; moves = moves[2:] {
				sum += moves[0].of(excess)
				other += moves[1].of(excess)
			}
			if len(moves) > 0 {
				sum += moves[0].of(excess)
			}
			d.next[i] = (sum + other) / (n * n)
		}
	})
	d.excess, d.next = d.next, d.excess
	d.measure()
}

func (m move) of(excess []float64) float64 { return float64(m&(1<<waysBits-1)) * excess[m>>waysBits] }

// measure records the distance. It first takes out the mean, which would
// otherwise keep the rounding errors for ever.
func (d *deck) measure() {
	var mean, sum float64
	for i, chance := range d.uniform {
		mean += chance * d.excess[i]
	}
	for i, chance := range d.uniform {
		d.excess[i] -= mean
		sum += chance * math.Abs(d.excess[i])
	}
	d.logs = append(d.logs, math.Log(sum/2))
}
