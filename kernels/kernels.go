// Package kernels holds lockstep's inner loops, each in AVX-512, AVX2, NEON and
// portable Go. All four give the same bits, but for the sign and payload of a
// NaN. They are generated from the definitions in the asm module.
//
// A kernel is a method of [Set] that runs over columns. Its first column gives
// the length, which must be a multiple of [Lanes]; it panics if another slice is
// too short. An output may be the same slice as an input, but must not otherwise
// overlap one. Go cannot preempt assembly, so keep columns to some thousands of
// elements.
package kernels

//go:generate go run -C ../asm .

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// Lanes is the number of logical lanes on every instruction set. Element i of a
// column belongs to lane i mod Lanes, which has its own generator and sums.
const Lanes = 8

// Auto is the name under which [Select] returns the fastest set.
const Auto = "auto"

const badLengths = "kernels: a length is too short or not a multiple of 8 in "

// isa is an instruction set. The zero value runs anywhere.
type isa int

const (
	portable isa = iota
	neon
	avx2
	avx512
)

// Set is the kernels of one instruction set. It is safe for concurrent use.
type Set struct {
	Name string

	isa     isa
	needs   string
	checked sync.Once
	fault   error
}

// sets is in order of speed.
var sets = []*Set{
	{Name: "avx512", isa: avx512, needs: "an x86-64 CPU with AVX-512 F, DQ and VL"},
	{Name: "avx2", isa: avx2, needs: "an x86-64 CPU with AVX2, FMA and POPCNT"},
	{Name: "neon", isa: neon, needs: "an arm64 CPU"},
	{Name: "portable", isa: portable},
}

// Names lists every set, fastest first, whether or not this machine can run it.
func Names() []string { return names(sets) }

// Available lists the sets that this machine runs correctly, fastest first. The
// last is the portable one.
func Available() []*Set {
	return slices.DeleteFunc(slices.Clone(sets), func(set *Set) bool { return !set.usable() })
}

// Best returns the fastest set that this machine runs correctly.
func Best() *Set { return sets[slices.IndexFunc(sets, (*Set).usable)] }

// Select returns the named set, or [Best] for [Auto] or an empty name. A name
// that is unknown, or that this machine cannot run, is an [input.Error].
func Select(name string) (*Set, error) {
	if name == Auto || name == "" {
		return Best(), nil
	}
	i := slices.Index(Names(), name)
	if i < 0 {
		return nil, input.Errorf("kernel is %q; it must be one of %s, %s", name, Auto, strings.Join(Names(), ", "))
	}
	switch set := sets[i]; {
	case !supported(set.isa):
		return nil, input.Errorf("kernel is %q, which needs %s and a build without the purego tag; here it must be one of %s, %s",
			name, set.needs, Auto, strings.Join(names(Available()), ", "))
	case !set.usable():
		return nil, fmt.Errorf("the %s kernels failed their self-check: %w", name, set.fault)
	default:
		return set, nil
	}
}

func (set *Set) usable() bool {
	if !supported(set.isa) {
		return false
	}
	set.checked.Do(func() { set.fault = set.selfCheck() })
	return set.fault == nil
}

func names(sets []*Set) []string {
	names := make([]string, len(sets))
	for i, set := range sets {
		names[i] = set.Name
	}
	return names
}
