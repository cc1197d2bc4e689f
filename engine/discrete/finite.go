package discrete

import (
	"cmp"
	"fmt"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/internal/meeting"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// MaxAllPairs is the most states of a chain that is run from all pairs of starts.
const MaxAllPairs = 100

// Coupling says how two copies of a [Finite] chain step until they meet.
type Coupling string

// The values of [Coupling].
const (
	Maximal     Coupling = "maximal"     // they meet at each step with the greatest possible chance
	Independent Coupling = "independent" // they step independently
)

// Finite is a chain given by its transition matrix.
type Finite struct {
	Matrix   *matrix.Matrix
	Coupling Coupling
	// Starts holds two states to compare, or one to compare with the stationary
	// law. If it is empty, every pair of states is run.
	Starts []int
}

// Validate returns an [input.Error] if the coupling or the starts are not allowed.
func (f Finite) Validate() error {
	if err := ValidateStarts(f.Matrix, f.Starts); err != nil {
		return err
	}
	if f.Coupling != Maximal && f.Coupling != Independent {
		return input.Errorf("coupling is %q; it must be %s or %s", f.Coupling, Maximal, Independent)
	}
	if len(f.Starts) == 0 && f.Matrix.States() > MaxAllPairs {
		return input.Errorf("the chain has %d states, and all pairs of starts are run for at most %d; give a start", f.Matrix.States(), MaxAllPairs)
	}
	return nil
}

// ValidateStarts returns an [input.Error] unless starts holds at most two states of m.
func ValidateStarts(m *matrix.Matrix, starts []int) error {
	if m == nil || m.States() < 1 {
		return input.Errorf("the matrix is missing")
	}
	err := input.Between("the number of starts", len(starts), 0, 2)
	for _, start := range starts {
		err = cmp.Or(err, input.Between("a start", start, 0, m.States()-1))
	}
	return err
}

// drawn stands for a second start that is drawn from the stationary law.
const drawn = -1

// startPairs lists the pairs of starts, each of which has a histogram.
func (f Finite) startPairs() (pairs []pair) {
	switch states := int32(f.Matrix.States()); {
	case len(f.Starts) == 2:
		return []pair{{X: int32(f.Starts[0]), Y: int32(f.Starts[1])}}
	case len(f.Starts) == 1:
		return []pair{{X: int32(f.Starts[0]), Y: drawn}}
	case states == 1:
		return []pair{{}}
	default:
		for x := range states {
			for y := x + 1; y < states; y++ {
				pairs = append(pairs, pair{x, y, int32(len(pairs))})
			}
		}
		return pairs
	}
}

func (f Finite) formatIdentity() string {
	return fmt.Sprint("matrix ", f.Matrix.Digest(), " ", f.Coupling, " ", f.Starts)
}

func (f Finite) computeInitialDistance(d *Design) (distance float64) {
	first := f.startPairs()[0]
	if first.Y != drawn {
		return float64(count(first.X != first.Y))
	}
	for state, probability := range d.Stationary { // 1 − π(X) would cancel
		if state != int(first.X) {
			distance += probability
		}
	}
	return distance
}

func (f Finite) prepare(d *Design) (err error) {
	// Many histograms take the usual rows only, which bounds their memory.
	const mostFine = 45
	steps := meeting.FineSteps
	if len(f.startPairs()) > mostFine {
		steps = engine.ReportedSteps
	}
	d.Steps = steps(d.horizon(engine.StepCap), d.Options.At)
	if len(f.Starts) == 1 {
		d.Stationary, err = f.Matrix.Stationary()
	}
	return err
}

func (f Finite) simulation(d *Design, _ *kernels.Set) engine.Simulation {
	shared := newWalkTables(f, d)
	histograms := len(shared.starts)
	return engine.Simulation{
		Plan:     d.plan(int64(min(1<<13, 1<<17/histograms)), meetingColumn+histograms, 4*histograms),
		NewBatch: func() engine.Batch { return &walkBatch{walkTables: shared} },
	}
}

func (f Finite) result(d *Design, tally engine.Tally, complete bool) (r *Result) {
	starts := f.startPairs()
	var slowest int
	if d.Law != nil {
		r, slowest = d.readComputedLaw(), d.Law.Slowest
	} else {
		law := d.law(tally, meetingColumn, len(starts), complete)
		r, slowest = d.newResult(law.Curve(d.Options), law, GivenStarts, complete), law.Slowest
	}
	r.Notes = append(f.Matrix.Notes(), r.Notes...)
	if len(f.Starts) == 0 && (d.Law == nil || r.Complete) { // a partial Law has no means
		r.Distance, r.SlowestStarts = WorstPair, []string{f.Matrix.Name(int(starts[slowest].X)), f.Matrix.Name(int(starts[slowest].Y))}
	}
	return r
}
