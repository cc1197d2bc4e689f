package study

import (
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lockstep-mcmc/lockstep/engine/job"
)

// grid holds the values of each key. A listed case is a grid of one point.
type grid struct {
	member
	axes [][]setting
}

// readGrids reads one grid or a list of them.
func readGrids(m member, read func(member) (grid, error)) (grids []grid, _ error) {
	size := 0.0
	for _, item := range m.items() {
		if isNull(item.node) {
			continue
		}
		g, err := read(item)
		if err != nil {
			return nil, err
		}
		if size += g.size(); size > MaxCases {
			return nil, m.refuse("it has more than %d cases, the most that a study can hold", MaxCases)
		}
		grids = append(grids, g)
	}
	return grids, nil
}

func (m member) grid() (grid, error) {
	members, err := m.members()
	g := grid{m, make([][]setting, len(members))}
	for i := 0; i < len(members) && err == nil; i++ {
		if g.axes[i], err = members[i].axis(); err == nil && g.size() > MaxCases {
			err = m.refuse("it has more than %d points, the most that a study can hold", MaxCases)
		}
	}
	return g, err
}

func (m member) point() (grid, error) {
	settings, err := m.settings()
	return grid{m, slices.Collect(slices.Chunk(settings, 1))}, err
}

func (g grid) size() float64 {
	size := 1.0
	for _, axis := range g.axes {
		size *= float64(max(1, len(axis)))
	}
	return size
}

// points yields every combination, with the last key varying fastest.
func (g grid) points() iter.Seq[[]setting] {
	return func(yield func([]setting) bool) {
		for number := range int(g.size()) {
			point := make([]setting, len(g.axes))
			for i, axis := range slices.Backward(g.axes) {
				point[i], number = axis[number%len(axis)], number/len(axis)
			}
			if !yield(point) {
				return
			}
		}
	}
}

// axis reads a list of values, a range, or one value.
func (m member) axis() (values []setting, err error) {
	if m.node.Kind == yaml.MappingNode {
		return m.span()
	}
	items := m.items()
	if m.key == "rows" && len(items) > 0 && isRow(items[0].node) { // one matrix, not a list of them
		items = []member{m}
	}
	for _, item := range items {
		value, err := item.setting()
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	if values == nil {
		return nil, m.refuse("the list is empty")
	}
	return values, nil
}

func isRow(node *yaml.Node) bool {
	return node.Kind == yaml.SequenceNode && len(node.Content) > 0 && resolved(node.Content[0]).Kind == yaml.ScalarNode
}

const rangeForms = "a range is {from: 1, to: 9, step: 2} or {from: 0.1, to: 10, count: 5, scale: log}"

// guessedRange matches the ranges of other languages, such as 1..5, 1:5 and seq(1, 5).
var guessedRange = regexp.MustCompile(`^([0-9][0-9.e-]*\s*(\.\.|:|to )|(seq|a?range|(lin|log|geom)space)\()`)

// span reads a range.
func (m member) span() ([]setting, error) {
	settings, err := m.settings()
	if err != nil {
		return nil, err
	}
	given, logarithmic := map[string]float64{}, false
	for _, s := range settings {
		number, isNumber := s.text.Number()
		switch scale := strings.ToLower(string(s.text)); {
		case s.key == "scale" && slices.Contains([]string{"linear", "log", "logarithmic"}, scale):
			logarithmic = scale != "linear"
		case s.key == "scale":
			return nil, s.refuse("it is %q; it must be linear or log", s.text)
		case !slices.Contains([]string{"from", "to", "step", "count"}, s.key):
			return nil, s.refuse("unknown key; %s", rangeForms)
		case !isNumber:
			return nil, s.refuse("it is %q; it must be a finite number", s.text)
		default:
			given[s.key] = number
		}
	}
	from, hasFrom := given["from"]
	to, hasTo := given["to"]
	count, hasCount := given["count"]
	step, hasStep := given["step"]
	switch {
	case !hasFrom || !hasTo || hasCount == hasStep || logarithmic && hasStep:
		return nil, m.refuse("%s", rangeForms)
	case logarithmic && min(from, to) <= 0:
		return nil, m.refuse("it runs from %v to %v; on a log scale both must be positive", from, to)
	case hasStep && !((to-from)/step >= 0 && step != 0):
		return nil, m.refuse("step is %v; it must lead from %v to %v", step, from, to)
	case hasStep:
		count = math.Floor((to-from)/step+1e-9) + 1
	case count == 1 && from != to:
		return nil, m.refuse("count is 1; it must be at least 2 to reach from %v to %v", from, to)
	}
	if count < 1 || count > MaxCases || count != math.Trunc(count) {
		return nil, m.refuse("it has %v values; that must be a whole number from 1 to %d", count, MaxCases)
	}

	isExact := from == math.Trunc(from) && step == math.Trunc(step) && max(math.Abs(from), math.Abs(to)) < 1<<53
	values := make([]setting, int(count))
	for i := range values {
		// Rounding makes 0.1 + 0.2 the 0.3 that a user would type, on any CPU.
		value, digits, share := from, -1, float64(i)/(count-1)
		switch {
		case i == 0:
		case hasStep && isExact: // a seed needs all its digits
			value = from + float64(i)*step
		case hasStep:
			value, digits = from+float64(float64(i)*step), 14
		case share == 1:
			value = to
		case logarithmic:
			value, digits = math.Pow(from, 1-share)*math.Pow(to, share), 10
		default:
			value, digits = float64(from*(1-share))+float64(to*share), 14
		}
		values[i] = setting{member: m, text: job.Value(strconv.FormatFloat(value, 'g', digits, 64)), spaced: hasCount}
	}
	return values, nil
}
