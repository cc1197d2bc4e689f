package report

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/chart"
)

// section holds the cases of one command.
type section struct {
	kind
	command    string
	outcomes   []*outcome
	remarks    remarks
	confidence float64 // the lowest of any case; 0 if none has intervals

	parameters []*parameter
	settings   []*setting // in the order of their levels
	sweeps     []sweep
	replicated bool
}

// setting is one choice of the parameters. Its outcome pools its replicates, and
// has the record of the first one with a result.
type setting struct {
	*outcome
	levels         []int
	cases, results int // its replicates, and those with a result
}

// sweep divides the settings into lines along one parameter.
type sweep struct {
	along  *parameter
	tied   []*parameter // those that take one level at each level of along
	others []*parameter // the rest, which are constant within a line
	lines  [][]*setting
}

// mostSweeps is the most parameters that get figures of their own.
const mostSweeps = 12

// arrange finds the parameters, the settings and the sweeps.
func (s *section) arrange() {
	var columns [][]int
	seen := map[string]bool{}
	for _, o := range s.outcomes {
		for _, field := range o.varied {
			if seen[field.Name] {
				continue
			}
			seen[field.Name] = true
			if p, levelOf := newParameter(field.Name, len(columns), s.outcomes); len(p.levels) > 1 {
				s.parameters, columns = append(s.parameters, p), append(columns, levelOf)
			}
		}
	}
	single := make([]*setting, len(s.outcomes))
	for i, o := range s.outcomes {
		single[i] = &setting{outcome: o, levels: make([]int, len(columns))}
		for column, levelOf := range columns {
			single[i].levels[column] = levelOf[i]
		}
	}
	for _, replicates := range groupBy(single, s.parameters) {
		s.settings = append(s.settings, pool(replicates))
		s.replicated = s.replicated || len(replicates) > 1
	}
	for _, p := range s.parameters[:min(len(s.parameters), mostSweeps)] {
		s.sweeps = append(s.sweeps, s.sweep(p))
	}
}

// groupBy gathers the settings that agree in some parameters, in the order of those levels.
func groupBy(settings []*setting, parameters []*parameter) (groups [][]*setting) {
	index := map[string]int{}
	var key []byte
	for _, s := range settings {
		key = key[:0]
		for _, p := range parameters {
			key = binary.AppendUvarint(key, uint64(s.levels[p.column]))
		}
		i, ok := index[string(key)]
		if !ok {
			i, groups = len(groups), append(groups, nil)
			index[string(key)] = i
		}
		groups[i] = append(groups[i], s)
	}
	slices.SortFunc(groups, func(a, b []*setting) int { return compare(a[0], b[0], parameters...) })
	return groups
}

func compare(a, b *setting, parameters ...*parameter) int {
	for _, p := range parameters {
		if order := cmp.Compare(a.levels[p.column], b.levels[p.column]); order != 0 {
			return order
		}
	}
	return 0
}

func pool(replicates []*setting) *setting {
	s := replicates[0]
	s.cases = len(replicates)
	var ran []*setting
	for _, r := range replicates {
		if s.gap |= r.gap; r.record != noResult {
			ran = append(ran, r)
		}
	}
	if s.results = len(ran); s.results == 0 {
		return s
	}
	s.record, s.epsilon = ran[0].record, ran[0].epsilon
	each := make([]estimate, len(ran))
	for q := range quantities {
		for i, r := range ran {
			each[i] = r.measured[q]
		}
		s.measured[q] = pooled(each)
	}
	return s
}

func (s *section) sweep(along *parameter) sweep {
	w := sweep{along: along}
	for _, p := range s.parameters {
		switch {
		case p == along:
		case s.determines(along, p):
			w.tied = append(w.tied, p)
		default:
			w.others = append(w.others, p)
		}
	}
	w.lines = groupBy(s.settings, w.others)
	for _, line := range w.lines {
		slices.SortFunc(line, func(a, b *setting) int { return compare(a, b, along) })
	}
	return w
}

// determines reports whether each level of p comes with only one level of q.
func (s *section) determines(p, q *parameter) bool {
	first := make([]*setting, len(p.levels))
	for _, setting := range s.settings {
		level := setting.levels[p.column]
		if first[level] = cmp.Or(first[level], setting); compare(first[level], setting, q) != 0 {
			return false
		}
	}
	return true
}

// curves returns settings spread along a line that has most results.
func (w sweep) curves() []*setting {
	line := middleOfBest(w.lines, func(s *setting) bool { return s.record != noResult })
	return spread(withResults(line), chart.MaxLines)
}

// middleOfBest returns the middle one of the lines that have most good settings.
func middleOfBest(lines [][]*setting, good func(*setting) bool) []*setting {
	var best [][]*setting
	most := 0
	for _, line := range lines {
		count := 0
		for _, s := range line {
			if good(s) {
				count++
			}
		}
		if count > most {
			best, most = best[:0], count
		}
		if count == most {
			best = append(best, line)
		}
	}
	return best[(len(best)-1)/2]
}

func withResults(settings []*setting) []*setting {
	return slices.DeleteFunc(slices.Clone(settings), func(s *setting) bool { return s.record == noResult })
}

// curveSettings returns those whose curves are drawn.
func (s *section) curveSettings() (shown []*setting) {
	if s.sweeps == nil {
		return withResults(s.settings)
	}
	for _, w := range s.sweeps {
		shown = append(shown, w.curves()...)
	}
	return shown
}

// spread picks at most n items evenly, with the first and the last.
func spread[T any](items []T, n int) (picked []T) {
	if len(items) <= n {
		return items
	}
	for i := range n {
		picked = append(picked, items[(i*(len(items)-1)+(n-1)/2)/(n-1)])
	}
	return picked
}

// has reports whether the command gives a quantity, and some setting knows something of it.
func (s *section) has(q quantity) bool {
	return s.labels[q] != "" && slices.ContainsFunc(s.settings, func(at *setting) bool { return !at.measured[q].blank() })
}

// main is the number of steps that the section is about.
func (s *section) main() quantity {
	if s.labels[mixing] == "" {
		return theorem
	}
	return mixing
}

// selectDecay chooses between a factor of decay and, where that comes close to 1, its gap.
func (s *section) selectDecay(factor, gap quantity) quantity {
	if !s.has(factor) || slices.ContainsFunc(s.settings, func(at *setting) bool { return at.measured[factor].value > 0.99 }) {
		return gap
	}
	return factor
}

// commonEpsilon returns the distance at which all the settings read their mixing times, or NaN.
func commonEpsilon(settings []*setting) float64 {
	settings = withResults(settings)
	if len(settings) == 0 || slices.ContainsFunc(settings, func(s *setting) bool { return s.epsilon != settings[0].epsilon }) {
		return math.NaN()
	}
	return settings[0].epsilon
}

// missing says why a setting's value is absent, or rests on only some replicates.
func (s *setting) missing(q quantity) chart.Gap {
	if s.gap == 0 && s.measured[q].blank() {
		return chart.NoValue
	}
	return s.gap
}
