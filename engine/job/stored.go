package job

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/discrete"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs/couple"
	"github.com/lockstep-mcmc/lockstep/engine/random"
)

// WorkVersion identifies the stored form of a simulation's design and tallies. Any
// two builds with the same version can resume each other's unfinished work.
type WorkVersion struct {
	Design  int `json:"design"`  // the model's DesignVersion
	Streams int `json:"streams"` // [random.Version]
}

func (v WorkVersion) String() string {
	return fmt.Sprintf("design version %d and streams %d", v.Design, v.Streams)
}

// GetWorkVersion returns the version of the work that the command stores. It is
// zero for a command that does not simulate.
func (c Command) GetWorkVersion() WorkVersion {
	switch c {
	case TV:
		return WorkVersion{gibbs.DesignVersion, random.Version}
	case Couple:
		return WorkVersion{couple.DesignVersion, random.Version}
	case TVHypercube, TVShuffle, TVMatrix:
		return WorkVersion{discrete.DesignVersion, random.Version}
	default:
		return WorkVersion{}
	}
}

// IsEmpty reports whether a run was stopped before it had anything to report.
func IsEmpty(result Result) bool {
	if exact, ok := result.(*ExactDiscreteResult); ok && exact.Stationary != nil {
		return false
	}
	return !result.Completed() && reflect.ValueOf(result).Elem().FieldByName("Curve").Len() == 0
}

// UnmarshalJSON reads a result of any release.
func (r *TVResult) UnmarshalJSON(text []byte) error {
	type fields TVResult
	return unmarshalSimulated(text, (*fields)(r), &r.Result)
}

// UnmarshalJSON reads a result of any release.
func (r *DiscreteResult) UnmarshalJSON(text []byte) error {
	type fields DiscreteResult
	return unmarshalSimulated(text, (*fields)(r), &r.Result.Result)
}

// unmarshalSimulated decodes text into fields, which embed result. A stored result
// without the member upper_decay holds that quantity under the name rate.
func unmarshalSimulated(text []byte, fields any, result *engine.Result) error {
	var members struct {
		UpperDecay json.RawMessage `json:"upper_decay"`
	}
	if err := json.Unmarshal(text, fields); err != nil {
		return err
	}
	err := json.Unmarshal(text, &members)
	if members.UpperDecay == nil {
		result.Rate, result.UpperDecay = nil, result.Rate
	}
	return err
}
