package couple

import (
	"fmt"
	"math"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/internal/meeting"
	"github.com/lockstep-mcmc/lockstep/engine/random"
)

// Result is what a run of the construction shows. Only Run may differ between
// two complete runs with one seed and input.
type Result struct {
	Seed       uint64  `json:"seed,string"`
	Streams    int     `json:"streams"` // the version of the random streams
	Confidence float64 `json:"confidence"`
	Epsilon    float64 `json:"epsilon"`
	Eta        float64 `json:"eta"`
	Curve      []Row   `json:"curve"`
	// The first rows at which OneShotHigh and RatioBoundHigh are at most Epsilon,
	// or nil if the curve has none.
	ByOneShot *int64 `json:"by_one_shot"`
	ByRatio   *int64 `json:"by_ratio"`

	Shot     *Shot          `json:"shot"` // nil if the run stopped before it
	Breaches Breaches       `json:"breaches"`
	Paths    []Point        `json:"paths,omitempty"`
	Complete bool           `json:"complete"`
	Notes    []string       `json:"notes"`
	Run      engine.RunInfo `json:"run"`
}

// Row holds means at one step, with pointwise intervals. The distance at step T
// is at most OneShot, which is at most RatioBound. A mean that rests on too few
// pairs is unknown, and its interval runs from 0 to an earlier upper end, or for
// OneShot to this row's RatioBoundHigh.
type Row struct {
	T     int64 `json:"t"`
	Pairs int64 `json:"pairs"`

	// E R − 1.
	Excess     engine.Number `json:"excess"`
	ExcessLow  engine.Number `json:"excess_low"`
	ExcessHigh engine.Number `json:"excess_high"`

	// Lemma 8's bound on a shot at step T, from the ratio at T − 1.
	RatioBound     engine.Number `json:"ratio_bound"`
	RatioBoundLow  engine.Number `json:"ratio_bound_low"`
	RatioBoundHigh engine.Number `json:"ratio_bound_high"`

	// The failure rate of a shot at step T: the mean of each pair's chance of
	// failing, which shows rates far below one in Pairs.
	OneShot     engine.Number `json:"one_shot"`
	OneShotLow  engine.Number `json:"one_shot_low"`
	OneShotHigh engine.Number `json:"one_shot_high"`

	// The share of steps 1 to T with J ≤ η.
	BelowEta     engine.Number `json:"below_eta"`
	BelowEtaLow  engine.Number `json:"below_eta_low"`
	BelowEtaHigh engine.Number `json:"below_eta_high"`
}

// Shot counts the failures of the shot that every pair really took. The interval
// for their rate is Clopper and Pearson's (1934).
type Shot struct {
	T        int64   `json:"t"`
	Pairs    int64   `json:"pairs"`
	Failures int64   `json:"failures"`
	Rate     float64 `json:"rate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// Breaches counts where an inequality that should hold on every path failed by
// more than one part in 10⁹.
type Breaches struct {
	Checked     int64 `json:"checked"`     // pair-steps
	Order       int64 `json:"order"`       // u ≤ both copies ≤ w ≤ v, at each even level
	Descent     int64 `json:"descent"`     // R never rises
	Contraction int64 `json:"contraction"` // Lemma 7; at depth 3, R − 1 shrinks by r̂
	Drift       int64 `json:"drift"`       // the bounds on the next K₁ and K₂
	D           int64 `json:"d"`           // 1/(1 − r̂) ≤ D ≤ ω₁K₁ + ω₂K₂ + ω₃, at depth 4
}

// Total is the number of breaches of any kind.
func (b Breaches) Total() int64 { return b.Order + b.Descent + b.Contraction + b.Drift + b.D }

func (b *Breaches) add(columns []engine.Moments, steps int64) {
	b.Checked += steps * columns[excess].Count
	for i, count := range []*int64{&b.Order, &b.Descent, &b.Contraction, &b.Drift, &b.D} {
		*count += columns[orderBreaches+i].Count
	}
}

// Result reads the tally of the design's simulation.
func (d *Design) Result(tally engine.Tally, complete bool) *Result {
	r := &Result{
		Seed: d.Seed, Streams: random.Version, Confidence: d.Confidence, Epsilon: d.Epsilon, Eta: d.Bound.Constants.Eta,
		Curve: []Row{}, Complete: complete, Notes: []string{},
	}
	confidence, zero, heavy := engine.Confidence(d.Confidence), d.coincident(), d.heavyTailed()
	excesses := fading{confidence: confidence, zero: zero, most: math.Inf(1), held: d.Bound.R0 - 1}
	bounds := fading{confidence: confidence, zero: zero, most: 1, held: 1}
	shots := bounds
	var last int64
	for i := 0; i < tally.Rows() && (last < d.Keep || r.ByRatio == nil); i++ {
		columns := tally.Row(i)
		row := Row{T: d.Plan.Rows[i].T, Pairs: columns[excess].Count}
		row.Excess, row.ExcessLow, row.ExcessHigh = excesses.read(row.T, columns[excess])
		if heavy {
			row.ExcessHigh = engine.Number(d.Bound.R0 - 1)
			row.Excess, row.ExcessLow = min(row.Excess, row.ExcessHigh), min(row.ExcessLow, row.ExcessHigh)
		}
		row.RatioBound, row.RatioBoundLow, row.RatioBoundHigh = bounds.read(row.T, columns[ratioBound])
		shots.held = bounds.held
		row.OneShot, row.OneShotLow, row.OneShotHigh = shots.read(row.T, columns[oneShot])
		row.BelowEta, row.BelowEtaLow, row.BelowEtaHigh = share(confidence, columns[visits], row.T)
		r.add(row)
		r.Breaches.add(columns, row.T-last)
		if last = row.T; last == d.Shot {
			r.Shot = newShot(last, row.Pairs, columns[shotFailures].Count, d.Confidence)
		}
	}
	if heavy {
		r.Notes = append(r.Notes, "with these shapes a stationary start gives R a heavy tail, so the upper end for E R - 1 is its exact value at step 0")
	}
	r.Notes = excesses.note(r.Notes, "E R - 1")
	r.Notes = bounds.note(r.Notes, "Lemma 8's bound")
	r.Notes = shots.note(r.Notes, "the one-shot failure rate")
	if total := r.Breaches.Total(); total > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("the pathwise inequalities were breached %d times", total))
	}
	var err error
	if r.Paths, err = d.paths(last); err != nil {
		r.Notes = append(r.Notes, "the paths are missing: "+err.Error())
	}
	return r
}

// heavyTailed reports whether R₀ has no third moment. A sample then too often
// falls short of the mean ratio by more than its spread shows. The sums below
// are the powers of the stationary tails.
func (d *Design) heavyTailed() bool {
	a := d.Problem.A
	power := min(a[0]+a[3], a[1]+a[2])
	if d.Problem.Depth() == 4 {
		power = min(power, a[1]+a[4], a[3]+a[4])
	}
	return d.Problem.Versus == nil && power < 3
}

func (r *Result) add(row Row) {
	r.Curve = append(r.Curve, row)
	if r.ByOneShot == nil && float64(row.OneShotHigh) <= r.Epsilon {
		r.ByOneShot = &row.T
	}
	if r.ByRatio == nil && float64(row.RatioBoundHigh) <= r.Epsilon {
		r.ByRatio = &row.T
	}
}

const (
	// leastEffective is the effective number of pairs that a mean needs.
	leastEffective = 100
	// leastMean is the smallest mean that leastGap cannot have disturbed.
	leastMean = 1e-90
)

// fading reads, row by row, a mean that comes to rest on ever rarer pairs. Once
// they are too few, a sample falls short by any factor with nothing to show for
// it. From there the upper end is held, which is valid because R never rises.
type fading struct {
	confidence engine.Confidence
	zero       bool    // the mean is exactly 0
	most       float64 // that an observation can be
	held       float64
	lostAt     int64
	lostWhy    string
}

func (f *fading) read(t int64, m engine.Moments) (value, low, high engine.Number) {
	if f.zero {
		return 0, 0, 0
	}
	count := float64(m.Count)
	effective := count / (1 + m.Squares/count/m.Mean/m.Mean)
	switch {
	case f.lostAt > 0:
	case m.Count < 2 || m.Mean == 0 || effective < min(leastEffective, count/4):
		f.lostAt, f.lostWhy = t, "rests on too few pairs"
	case m.Mean < leastMean:
		f.lostAt, f.lostWhy = t, fmt.Sprint("is below ", leastMean)
	default:
		e := f.confidence.EstimatePositiveMean(m, m.Mean/effective)
		f.held = min(math.Exp(e.High), f.most, math.MaxFloat64)
		return engine.Number(min(m.Mean, f.most)), engine.Number(math.Exp(e.Low)), engine.Number(f.held)
	}
	return engine.Unknown(), 0, engine.Number(f.held)
}

func (f *fading) note(notes []string, name string) []string {
	if f.lostAt == 0 {
		return notes
	}
	return append(notes, fmt.Sprintf("from step %d, %s %s, and only an upper end is given", f.lostAt, name, f.lostWhy))
}

// share reads the mean share of t steps from the pairs' counts of them.
func share(confidence engine.Confidence, m engine.Moments, t int64) (value, low, high engine.Number) {
	mean := m.Mean / float64(t)
	halfWidth := confidence.HalfWidth(m, float64(t)/float64(m.Count)) / float64(t)
	return engine.Number(mean), engine.Number(max(mean-halfWidth, 0)), engine.Number(min(mean+halfWidth, 1))
}

func newShot(t, pairs, failures int64, confidence float64) *Shot {
	shot := &Shot{T: t, Pairs: pairs, Failures: failures, Rate: float64(failures) / float64(pairs)}
	shot.Low, shot.High = meeting.Interval(failures, pairs, engine.Confidence(confidence))
	return shot
}
