package study

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/lockstep-mcmc/lockstep/engine"
)

// State is how far an unfinished case has come.
type State string

// The values of [State].
const (
	Waiting State = "waiting" // nothing is saved
	Begun   State = "begun"
	Stopped State = "stopped" // at its own time limit, with a partial result
	Failed  State = "failed"
)

// Status is the progress of a study.
type Status struct {
	Cases    int        `json:"cases"`
	Finished int        `json:"finished"`
	Done     float64    `json:"done"` // of the guessed cost, from 0 to 1
	Open     []OpenCase `json:"open"` // the other cases, in the study's order
	Shards   int        `json:"shards"`
	Notes    []string   `json:"notes"`
	// Owing lists the shards that have work left. Only [Merge] finds them.
	Owing []int `json:"-"`
}

// OpenCase is a case that is not finished.
type OpenCase struct {
	*Case   `json:"-"`
	State   State
	Done    float64 // the saved share of its blocks' work
	Failure string
	Missing []engine.Span // of a begun case; only [Merge] finds them
}

// MarshalJSON writes the case as results.jsonl does, with its state.
func (c OpenCase) MarshalJSON() ([]byte, error) {
	described := c.Case.Case
	described.Failure = c.Failure
	return described.Line(fmt.Appendf(nil, `{"state":%q,"done":%g}`, c.State, c.Done))
}

// Count returns the number of open cases in a state.
func (s *Status) Count(state State) (count int) {
	for _, c := range s.Open {
		if c.State == state {
			count++
		}
	}
	return count
}

// ReadStatus reads the progress in dir. It writes nothing, and may run beside writers.
func ReadStatus(dir string) (*Status, error) {
	s, err := Open(dir)
	if err != nil {
		return nil, err
	}
	d := &directory{path: dir, study: s}
	outcomes, err := d.readState()
	if err != nil {
		return nil, err
	}
	defer outcomes.close()
	return d.status(outcomes)
}

func (d *directory) status(o *outcomes) (*Status, error) {
	s := &Status{Cases: len(d.study.Cases), Shards: o.shards, Open: []OpenCase{}, Notes: []string{}}
	total := 0.0
	for i := range d.study.Cases {
		c := OpenCase{Case: &d.study.Cases[i], State: Waiting}
		total += c.Cost
		at := o.of[c.ID]
		if at.kind == finished {
			s.Finished, s.Done = s.Finished+1, s.Done+c.Cost
			continue
		}
		work := d.selectWork(c.Case)
		switch c.Done = work.readFraction(); {
		case at.kind == failed:
			message, err := o.read(at)
			if err = errors.Join(err, json.Unmarshal(message, &c.Failure)); err != nil {
				return nil, err
			}
			c.State = Failed
		case at.kind == stopped && !c.Divisible: // a divisible case has no time limit
			c.State = Stopped
		case work.names != nil:
			c.State = Begun
		}
		s.Open, s.Done = append(s.Open, c), s.Done+c.Cost*c.Done
	}
	if total > 0 {
		s.Done /= total
	}
	if len(s.Open) > 0 {
		s.Notes = append(append(s.Notes, d.flawNotes()...), d.listRestartNotes(o)...)
	}
	return s, nil
}

func (d *directory) flawNotes() []string {
	switch len(d.flaws) {
	case 0:
		return nil
	case 1:
		return []string{d.flaws[0] + ", which is ignored"}
	default:
		return []string{fmt.Sprintf("%s, which is ignored, like %d more", d.flaws[0], len(d.flaws)-1)}
	}
}
