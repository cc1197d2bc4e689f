package job

import (
	"reflect"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
)

// The two problems of each command share their seed and plan.
func TestLedgerOfAnotherProblemIsRejected(t *testing.T) {
	for _, c := range []struct {
		command Command
		option  string
		values  [2]Value
	}{
		{TV, "start", [2]Value{"1,1", "50,50"}},
		{Couple, "start", [2]Value{"1,1", "50,50"}},
		{TVMatrix, "rows", [2]Value{"[[0.9,0.1],[0.2,0.8]]", "[[0.8,0.2],[0.2,0.8]]"}},
	} {
		var designs [2]*Design
		for i, value := range c.values {
			j, err := Spec{Command: c.command, Options: map[string]Value{"seed": "1", "pairs": "8192", "steps": "5", c.option: value}}.Parse()
			if err == nil {
				designs[i], err = j.Design(t.Context(), nil)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		saved, err := designs[0].NewLedger().MarshalBinary()
		if err != nil {
			t.Fatal(err)
		}
		if ownErr, otherErr := designs[0].NewLedger().Merge(saved), designs[1].NewLedger().Merge(saved); ownErr != nil || otherErr == nil {
			t.Errorf("%s: Merge gives %v for the same %s and %v for another", c.command, ownErr, c.option, otherErr)
		}
	}
}

// The first release stored its designs without the rate's simulation.
func TestLoadedDesignGainsItsRate(t *testing.T) {
	j, err := Spec{Command: TV, Options: map[string]Value{"seed": "1", "pairs": "512", "steps": "3"}}.Parse()
	if err != nil {
		t.Fatal(err)
	}
	design, err := j.Design(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	model := design.model.(*gibbs.Design)
	expected := model.Rate
	model.Rate = nil
	saved, err := design.MarshalBinary()
	if err == nil {
		design, err = j.LoadDesign(saved)
	}
	if err != nil {
		t.Fatal(err)
	}
	if design.model.(*gibbs.Design).Rate != nil {
		t.Error("LoadDesign, which cannot be interrupted, ran the rate's simulation")
	}
	if err := design.Migrate(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	if actual := design.model.(*gibbs.Design).Rate; actual == nil || !reflect.DeepEqual(actual, expected) {
		t.Errorf("got %+v, expected %+v", actual, expected)
	}
}
