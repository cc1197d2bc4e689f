package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// findings are the sentences that open a section.
func (s *section) findings() (sentences []string) {
	for _, q := range s.columns() {
		if q == coupled || q == theorem && q != s.main() {
			continue
		}
		valued := slices.DeleteFunc(slices.Clone(s.settings), func(at *setting) bool { return !known(at.measured[q].value) })
		slices.SortStableFunc(valued, func(a, b *setting) int { return cmp.Compare(a.measured[q].value, b.measured[q].value) })
		sentences = append(sentences, s.subject(q)+": "+s.describeRange(valued, q)+".")
	}
	return sentences
}

// describeRange takes the settings that have a value, in rising order.
func (s *section) describeRange(valued []*setting, q quantity) string {
	if len(s.settings) == 1 && !s.settings[0].measured[q].blank() {
		return s.settings[0].text(q)
	}
	if len(valued) == 0 {
		return "no setting has a value"
	}
	value := func(at *setting) string { return rounded(at.measured[q].value, 3, q.counts(), math.Round) }
	least, most := valued[0], valued[len(valued)-1]
	text := value(least)
	if value(least) != value(most) {
		text = fmt.Sprintf("from %s (%s) to %s (%s)", value(least), shortened(describe(least, s.parameters), longestCell),
			value(most), shortened(describe(most, s.parameters), longestCell))
	}
	if len(valued) < len(s.settings) {
		text += fmt.Sprintf(", in the %s with a value", counted(len(valued), "setting"))
	}
	return text
}

// extent says what the section varies.
func (s *section) extent() string {
	text := counted(len(s.outcomes), "case")
	if s.replicated {
		text += " in " + counted(len(s.settings), "setting")
	}
	var parts []string
	for _, w := range s.sweeps {
		p := w.along
		part := p.axis.Label + " (" + counted(len(p.levels), "value")
		if p.numeric() {
			part += " from " + p.label(0) + " to " + p.label(len(p.levels)-1)
		}
		parts = append(parts, part+")")
	}
	if rest := len(s.parameters) - len(s.sweeps); rest > 0 {
		parts = append(parts, counted(rest, "further parameter")+" without figures")
	}
	if parts != nil {
		text += ", over " + strings.Join(parts, ", ")
	}
	return text + "."
}

// reading says what the section's bars and rates mean.
func (s *section) reading() (sentences []string) {
	const rateMeaning = "The rate is the factor by which the distance falls per step in the long run; "
	if s.has(rate) && s.confidence > 0 {
		sentences = append(sentences, rateMeaning+"it has no value where a simulation does not determine it.")
	} else if s.has(rate) {
		sentences = append(sentences, rateMeaning+"a bar is its estimated error.")
	}
	if s.has(upperDecay) {
		sentences = append(sentences, "The decay of the coupling bound is its factor per step over the later simulated steps. "+
			"It depends on the coupling and the horizon, and is not the chain's long-run rate.")
	}
	if s.has(meeting) {
		sentences = append(sentences, "A coupling only brackets the mixing time: the upper end is shown, with a bar down to the lower.")
	}
	if s.has(slack) && !s.has(meeting) {
		sentences = append(sentences, "The theorems cover depths 3 and 4, under conditions on the shapes; elsewhere they give no value.")
	}
	if s.confidence > 0 {
		sentences = append(sentences, fmt.Sprintf("Bars, bands and brackets are %.10g%% intervals, each for its own point.", 100*s.confidence))
	}
	if s.replicated {
		sentences = append(sentences, "A point is the mean of its replicates, and its bar holds all their intervals.")
	}
	return sentences
}

// columns are the quantities that the section shows.
func (s *section) columns() []quantity {
	rest := []quantity{meeting, s.selectDecay(rate, gap), s.selectDecay(upperDecay, upperGap), coupled, theorem, slack}
	rest = slices.DeleteFunc(rest, func(q quantity) bool { return q == s.main() || !s.has(q) })
	return append([]quantity{s.main()}, rest...)
}
