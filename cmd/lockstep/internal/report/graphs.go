package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/chart"
	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/render"
	"github.com/lockstep-mcmc/lockstep/engine/job"
)

// figure is a picture with the words that go under it.
type figure struct {
	name, caption string
	picture       chart.Picture
}

// axis returns one that suits some quantities in all the settings.
func (s *section) axis(label string, shown ...quantity) chart.Axis {
	var values []float64
	for _, at := range s.settings {
		for _, q := range shown {
			values = append(values, at.measured[q].typical())
		}
	}
	return chart.AxisFor(label, values)
}

func (w sweep) points(settings []*setting, q quantity, y chart.Axis) (points []chart.Point) {
	for _, at := range settings {
		points = append(points, at.measured[q].at(w.along.position(at), y))
	}
	return points
}

func (w sweep) gaps(settings []*setting, shown ...quantity) map[float64]chart.Gap {
	gaps := map[float64]chart.Gap{}
	for _, at := range settings {
		for _, q := range shown {
			if gap := at.missing(q); gap != 0 {
				gaps[w.along.position(at)] |= gap
			}
		}
	}
	return gaps
}

// against starts a caption.
func (w sweep) against(subject string) string {
	text := subject + " against " + w.along.axis.Label
	if w.tied != nil {
		text += " (with which " + listed(w.tied) + " changes)"
	}
	return text
}

// held names the levels that are constant along a setting's line.
func (w sweep) held(at *setting) string {
	if w.others == nil {
		return ""
	}
	return ", at " + describe(at, w.others)
}

const longestKey = 70

// graph draws a quantity along a sweep. Where the lines are too many to tell
// apart, it draws a few of the longest over a cloud of all the settings.
func (s *section) graph(w sweep, q quantity) figure {
	y := s.axis(s.labels[q], q)
	g := chart.Graph{X: w.along.axis, Y: y, Gaps: w.gaps(s.settings, q), Graded: len(w.others) == 1 && w.others[0].numeric()}
	caption, lines := w.against(s.subject(q))+".", w.lines
	if len(lines) > chart.MaxLines {
		longest := len(slices.MaxFunc(lines, func(a, b []*setting) int { return len(a) - len(b) }))
		lines = spread(slices.DeleteFunc(slices.Clone(lines), func(line []*setting) bool { return len(line) <= max(1, longest/2) }), 5)
		g.Cloud = chart.Line{Name: "every setting", Points: w.points(s.settings, q, y)}
		caption += fmt.Sprintf(" The dots are all %s of %s.", counted(len(w.lines), "choice"), listed(w.others))
	}
	for _, line := range lines {
		g.Lines = append(g.Lines, chart.Line{Name: shortened(describe(line[0], w.others), longestKey), Points: w.points(line, q, y)})
	}
	return figure{slugs[q] + "-" + w.along.name, caption, g}
}

// subject names a quantity at the start of a caption.
func (s *section) subject(q quantity) string {
	text := capitalised(s.labels[q])
	if epsilon := commonEpsilon(s.settings); known(epsilon) && q <= slack {
		text += " at ε = " + render.Number(epsilon)
	}
	return text
}

// curves draws the distance against the step, for some settings along a sweep.
func (s *section) curves(w sweep, drawn map[int]job.Result) (f figure, ok bool) {
	shown := w.curves()
	g := chart.Graph{X: chart.StepAxis, Y: chart.Axis{Label: s.curve, Scale: chart.Log}, Curves: true, Graded: w.along.numeric()}
	shortest, longest := math.Inf(1), 0.0
	for _, at := range shown {
		points := chart.Measured(drawn[at.record])
		if len(points) > 0 {
			name := describe(at, []*parameter{w.along})
			if !drawn[at.record].Completed() {
				name += " (incomplete)"
			}
			g.Lines = append(g.Lines, chart.Line{Name: name, Points: points})
			shortest, longest = min(shortest, points[len(points)-1].X), max(longest, points[len(points)-1].X)
		}
	}
	if g.Lines == nil {
		return f, false
	}
	if longest > 50*shortest {
		g.X.Scale = chart.Log
		for _, line := range g.Lines {
			for i := range line.Points {
				line.Points[i].X = math.Log10(max(line.Points[i].X, 1))
			}
		}
	}
	if epsilon := commonEpsilon(shown); epsilon > 0 {
		g.Guide = &chart.Guide{Name: "ε = " + render.Number(epsilon), Offset: math.Log10(epsilon)}
	}
	caption := fmt.Sprintf("%s by step, for %d of the %s of %s%s.",
		capitalised(s.curve), len(g.Lines), counted(len(w.along.levels), "value"), w.along.axis.Label, w.held(shown[0]))
	if len(g.Lines) == len(w.along.levels) {
		caption = fmt.Sprintf("%s by step, for each value of %s%s.", capitalised(s.curve), w.along.axis.Label, w.held(shown[0]))
	}
	return figure{"curves-" + w.along.name, caption + s.firstReplicate(), g}, true
}

func (s *section) firstReplicate() string {
	if s.replicated {
		return " A curve is that of one replicate."
	}
	return ""
}

// ladder draws each bound above the measurement, along one line of a sweep.
func (s *section) ladder(w sweep) figure {
	rungs := slices.DeleteFunc([]quantity{theorem, coupled, mixing}, func(q quantity) bool { return !s.has(q) })
	line := middleOfBest(w.lines, func(at *setting) bool { return !at.measured[slack].blank() })
	g := chart.Graph{X: w.along.axis, Y: s.axis("steps to reach ε", rungs...), Gaps: w.gaps(line, rungs...)}
	for _, q := range rungs {
		g.Lines = append(g.Lines, chart.Line{Name: s.labels[q], Points: w.points(line, q, g.Y)})
	}
	return figure{"bounds-" + w.along.name, w.against("The bounds and the measurement") + w.held(line[0]) + ".", g}
}

// scatter draws the theorem against the measurement, for every setting that has both.
func (s *section) scatter() figure {
	x, y := chart.Axis{Label: s.labels[mixing], Scale: chart.Log}, chart.Axis{Label: s.labels[theorem], Scale: chart.Log}
	g := chart.Graph{X: x, Y: y, Guide: &chart.Guide{Name: "equality", Slope: 1}}
	for _, at := range s.settings {
		if at.measured[slack].value > 0 && known(at.measured[slack].value) {
			g.Cloud.Points = append(g.Cloud.Points, at.measured[theorem].at(x.Place(at.measured[mixing].value), y))
		}
	}
	return figure{"theorem-against-measurement", fmt.Sprintf("%s against %s, for the %s with both.",
		s.subject(theorem), s.labels[mixing], counted(len(g.Cloud.Points), "setting")), g}
}
