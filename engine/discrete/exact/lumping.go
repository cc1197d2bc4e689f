package exact

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
)

// lumping is the result of merging states with equal rows until none are left. Two
// states that are merged in round t have equal laws from step t on, and each merge
// removes an eigenvalue 0. Both facts are exact, where rounding would blur them.
type lumping struct {
	reduced *matrix.Matrix
	// The steps from which the distance from the starts, and D(t), are exactly 0.
	zeroDistanceStep, zeroDiameterStep int64
}

// lumpEqualRows takes the logarithms of the stationary law of m.
func lumpEqualRows(ctx context.Context, m *matrix.Matrix, starts []int, logStationary []float64) lumping {
	compared := slices.Clone(starts)
	for state, logProbability := range logStationary {
		if len(starts) == 0 || len(starts) == 1 && !math.IsInf(logProbability, -1) {
			compared = append(compared, state)
		}
	}
	l := lumping{reduced: m, zeroDistanceStep: math.MaxInt64, zeroDiameterStep: math.MaxInt64}
	for round := int64(0); ctx.Err() == nil; round++ {
		if slices.Min(compared) == slices.Max(compared) {
			l.zeroDistanceStep = min(l.zeroDistanceStep, round)
		}
		if l.reduced.States() == 1 {
			l.zeroDiameterStep = round
		}
		classes, representatives := groupEqualRows(l.reduced)
		if len(representatives) == len(classes) {
			break
		}
		l.reduced = mergeStates(l.reduced, classes, representatives)
		for i, state := range compared {
			compared[i] = int(classes[state])
		}
	}
	return l
}

// groupEqualRows returns each state's class, and the first state of each class.
func groupEqualRows(m *matrix.Matrix) (classes []int32, representatives []int) {
	classOfKey := map[string]int32{}
	var key []byte
	for state := range m.States() {
		targets, probabilities := m.Row(state)
		key = key[:0]
		for i, to := range targets {
			probability := probabilities[i]
			if probability > 0.75 {
				probability = 1 // it is 1 minus the others, whatever its rounding
			}
			key = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(key, uint32(to)), math.Float64bits(probability))
		}
		class, found := classOfKey[string(key)]
		if !found {
			class = int32(len(representatives))
			classOfKey[string(key)], representatives = class, append(representatives, state)
		}
		classes = append(classes, class)
	}
	return classes, representatives
}

// mergeStates returns the chain of the classes. Each sum is taken in rising order,
// so it does not depend on the order of the states.
func mergeStates(m *matrix.Matrix, classes []int32, representatives []int) *matrix.Matrix {
	merged := &matrix.Matrix{Offsets: []int{0}}
	var entries []matrix.Entry
	for _, state := range representatives {
		targets, probabilities := m.Row(state)
		entries = entries[:0]
		for i, to := range targets {
			entries = append(entries, matrix.Entry{To: classes[to], Chance: probabilities[i]})
		}
		slices.SortFunc(entries, func(a, b matrix.Entry) int { return cmp.Or(int(a.To-b.To), cmp.Compare(a.Chance, b.Chance)) })
		for i, entry := range entries {
			if i == 0 || entry.To != entries[i-1].To {
				merged.Targets, merged.Chances = append(merged.Targets, entry.To), append(merged.Chances, 0)
			}
			merged.Chances[len(merged.Chances)-1] += entry.Chance
		}
		merged.Offsets = append(merged.Offsets, len(merged.Targets))
	}
	return merged
}
