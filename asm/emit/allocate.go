package emit

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/asm/vec"
)

type storage int

const (
	nowhere storage = iota
	inVector
	inMask
	inSlot // of the stack frame
	atLeaf // the constant, argument, table entry or carried state itself
)

// place is where a value is.
type place struct {
	storage
	index int
	leaf  *value
}

func (p place) inRegister() bool { return p.storage == inVector || p.storage == inMask }

// step is one operation with its operands placed. Without a value it is a move.
type step struct {
	*value
	to   place
	from []place
}

// loop is a kernel with its registers allocated.
type loop struct {
	before, body, after []step
	span                int // elements that one turn covers
	slots               int
}

// allocator assigns registers in one scan of the straight-line body. When none
// is free it evicts the value whose next use is furthest away (Belady's rule).
type allocator struct {
	target
	loop
	uses     map[*value][]int // positions still to come
	register map[*value]place
	memory   map[*value]place
	pinned   map[*value]bool // in one register for the whole loop
	holder   map[place]*value
	replaces map[*value]*value // the carried state that a value becomes
	spare    []place           // slots free for reuse
}

func allocate(body []*value, span int, t target) loop {
	a := allocator{
		target: t, span: span,
		uses: map[*value][]int{}, register: map[*value]place{}, memory: map[*value]place{},
		pinned: map[*value]bool{}, holder: map[place]*value{}, replaces: map[*value]*value{},
	}
	for i, v := range body {
		for _, arg := range v.args {
			a.uses[arg] = append(a.uses[arg], i)
		}
		if v.Op == vec.Carry {
			a.replaces[v.args[0]] = v.state
		}
	}
	a.placeLeaves(body)
	for _, v := range body {
		if !v.Op.IsLeaf() {
			a.place(v)
		}
	}
	return a.loop
}

func move(to, from place) step { return step{to: to, from: []place{from}} }

// placeLeaves pins carried state, and then the most used of the other leaves, in
// the registers that the body can spare. The rest are read from memory.
func (a *allocator) placeLeaves(body []*value) {
	leaves := slices.DeleteFunc(slices.Clone(body), func(v *value) bool { return !v.Op.IsLeaf() })
	worth := func(v *value) int {
		if v.Op == vec.Carried {
			return math.MaxInt
		}
		return len(a.uses[v])
	}
	slices.SortStableFunc(leaves, func(v, w *value) int { return cmp.Compare(worth(w), worth(v)) })
	spare := a.registers - a.pressure(body) - 1
	staging := place{storage: inVector}
	for i, v := range leaves {
		source := place{storage: atLeaf, leaf: v}
		written := v.Op == vec.Carried && v.Param.Written
		switch {
		case i < spare || v.Op == vec.Carried && i < a.registers/4:
			r := place{storage: inVector, index: a.registers - 1 - i}
			a.pinned[v] = true
			a.hold(r, v)
			a.before = append(a.before, move(r, source))
			if written {
				a.after = append(a.after, move(source, r))
			}
		case v.Op == vec.Carried || v.Op == vec.Argument:
			a.memory[v] = a.newSlot()
			a.before = append(a.before, move(staging, source), move(a.memory[v], staging))
			if written {
				a.after = append(a.after, move(staging, a.memory[v]), move(source, staging))
			}
		default:
			a.memory[v] = source
		}
	}
}

// pressure returns the most computed vectors that are alive at once.
func (a *allocator) pressure(body []*value) int {
	change := make([]int, len(body))
	for i, v := range body {
		if uses := a.uses[v]; len(uses) > 0 && !v.Op.IsLeaf() && a.class(v) == inVector {
			change[i]++
			change[uses[len(uses)-1]]--
		}
	}
	alive, most := 0, 3
	for _, c := range change {
		alive += c
		most = max(most, alive)
	}
	return most
}

func (a *allocator) class(v *value) storage {
	if v.Op.IsMask() && a.masks > 0 {
		return inMask
	}
	return inVector
}

func (a *allocator) place(v *value) {
	from := a.operands(v)
	for _, arg := range v.args {
		a.uses[arg] = a.uses[arg][1:]
	}
	for _, arg := range v.args {
		if len(a.uses[arg]) == 0 && !a.pinned[arg] {
			a.release(arg)
		}
	}
	switch {
	case v.Op == vec.Carry:
		to := a.memory[v.state]
		if a.pinned[v.state] {
			to = a.register[v.state]
		}
		if to != from[0] {
			a.body = append(a.body, move(to, from[0]))
		}
	case v.Op.IsEffect():
		a.body = append(a.body, step{v, place{}, from})
	default:
		to := a.result(v, from)
		a.body = append(a.body, step{v, to, from})
	}
	for _, arg := range v.args {
		if slot, spilt := a.memory[arg]; spilt && len(a.uses[arg]) == 0 && !arg.Op.IsLeaf() {
			a.spare = append(a.spare, slot)
			delete(a.memory, arg)
		}
	}
}

// operands brings v's operands to where its instruction can read them.
func (a *allocator) operands(v *value) []place {
	if v.Op == vec.EvenPairs || v.Op == vec.OddPairs {
		return []place{a.spill(v.args[0])} // indices are read one by one
	}
	from := make([]place, len(v.args))
	memoryUsed := false
	for i, arg := range slices.Backward(v.args) {
		switch r, held := a.register[arg]; {
		case held:
			from[i] = r
		case !memoryUsed && a.fromMemory(v.Op, i, a.memory[arg]):
			from[i], memoryUsed = a.memory[arg], true
		default:
			from[i] = a.vacate(a.class(arg), v.args, nil)
			a.hold(from[i], arg)
			a.body = append(a.body, move(from[i], a.memory[arg]))
		}
	}
	return from
}

// result picks v's register: that of the state which v becomes, or else that of
// a dead operand, the last first, since some instructions overwrite one.
func (a *allocator) result(v *value, from []place) place {
	var barred []place
	if a.accumulates && (v.Op == vec.MulAdd || v.Op == vec.NegMulAdd) {
		barred = slices.DeleteFunc(slices.Clone(from), func(r place) bool { return r == from[2] })
	}
	if state := a.replaces[v]; a.pinned[state] && len(a.uses[state]) == 0 && !slices.Contains(barred, a.register[state]) {
		a.register[v], a.pinned[v] = a.register[state], true
		return a.register[v]
	}
	for _, r := range slices.Backward(from) {
		if r.storage == a.class(v) && a.holder[r] == nil && !slices.Contains(barred, r) {
			return a.hold(r, v)
		}
	}
	return a.hold(a.vacate(a.class(v), v.args, barred), v)
}

// vacate returns a free register that is not barred, evicting any value but
// those to keep.
func (a *allocator) vacate(class storage, keep []*value, barred []place) place {
	count := a.registers
	if class == inMask {
		count = a.masks
	}
	var victim *value
	for i := range count {
		r := place{storage: class, index: i}
		switch v := a.holder[r]; {
		case slices.Contains(barred, r):
		case v == nil:
			return r
		case a.pinned[v] || slices.Contains(keep, v):
		case victim == nil || a.uses[v][0] > a.uses[victim][0]:
			victim = v
		}
	}
	r := a.register[victim]
	a.spill(victim)
	a.release(victim)
	return r
}

// spill makes sure that v has a copy in memory.
func (a *allocator) spill(v *value) place {
	if _, stored := a.memory[v]; !stored {
		a.memory[v] = a.newSlot()
		a.body = append(a.body, move(a.memory[v], a.register[v]))
	}
	return a.memory[v]
}

func (a *allocator) newSlot() place {
	if last := len(a.spare) - 1; last >= 0 {
		slot := a.spare[last]
		a.spare = a.spare[:last]
		return slot
	}
	a.slots++
	return place{storage: inSlot, index: a.slots - 1}
}

func (a *allocator) hold(r place, v *value) place {
	a.holder[r], a.register[v] = v, r
	return r
}

func (a *allocator) release(v *value) {
	delete(a.holder, a.register[v])
	delete(a.register, v)
}
