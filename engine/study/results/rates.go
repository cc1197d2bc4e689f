package results

import (
	"slices"
	"strings"
)

// NormalizeRates gives the fields rate.* and upper_decay.* of a tv result one
// meaning for every release. A stored result without the member upper_decay holds
// that quantity under the name rate. Wherever upper_decay.* exists, rate.* does too,
// and is empty if the long-run rate is unknown.
func (r *Record) NormalizeRates() {
	findPrefix := func(prefix string) int {
		return slices.IndexFunc(r.Fields, func(f Field) bool { return strings.HasPrefix(f.Name, prefix) })
	}
	if !strings.HasPrefix(r.Case.Command, "tv") {
		return
	}
	if findPrefix("upper_decay") < 0 {
		for i, field := range r.Fields {
			if member, ok := strings.CutPrefix(field.Name, "rate."); ok {
				r.Fields[i].Name = "upper_decay." + member
			}
		}
	}
	if findPrefix("rate.") >= 0 || findPrefix("upper_decay.") < 0 {
		return
	}
	var emptyRate Fields
	for _, field := range r.Fields {
		if member, ok := strings.CutPrefix(field.Name, "upper_decay."); ok {
			emptyRate = append(emptyRate, Field{"rate." + member, Text("")})
		}
	}
	r.Fields = slices.DeleteFunc(r.Fields, func(f Field) bool { return f.Name == "rate" })
	r.Fields = slices.Insert(r.Fields, findPrefix("upper_decay."), emptyRate...)
}

// IsPartial reports whether the record is the result of a run that was stopped early.
func (r *Record) IsPartial() bool { return r.Fields.Get("complete").Text == "false" }
