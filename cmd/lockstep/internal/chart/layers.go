package chart

import (
	"cmp"
	"image/color"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// trace draws a [Line].
type trace struct {
	series
	shape         draw.GlyphDrawer
	curve, joined bool
}

// mostSymbols is the most points that a line shows one by one.
const mostSymbols = 80

func (t trace) dense() bool { return t.curve || len(t.points) > mostSymbols }

func (t trace) symbol() draw.GlyphStyle {
	return draw.GlyphStyle{Color: t.colour, Radius: 2.2, Shape: t.shape}
}

func (t trace) Thumbnail(c *draw.Canvas) {
	if t.joined || t.dense() {
		c.StrokeLine2(t.style(), c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
	}
	if !t.dense() {
		c.DrawGlyphNoClip(t.symbol(), c.Center())
	}
}

func (t trace) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	if t.dense() {
		series{colour: t.colour, points: thinned(t.points, x)}.Plot(c, p)
	} else {
		t.plotSymbols(c, x, y)
	}
	drawn := spots{}
	for _, point := range t.points {
		if side, end, ok := point.oneSided(); ok && !t.curve {
			if at := (vg.Point{X: x(point.X), Y: y(end)}); drawn.fresh(at, side.glyph.Radius) {
				side.glyph.Color = t.colour
				c.DrawGlyph(side.glyph, at)
			}
		}
	}
}

// plotSymbols draws each point with its bar. The line breaks at an unknown value.
func (t trace) plotSymbols(c draw.Canvas, x, y func(float64) vg.Length) {
	const serif = 2
	thin := draw.LineStyle{Color: t.colour, Width: 0.8}
	for i, point := range t.points {
		at := x(point.X)
		low, high := max(y(point.Low), c.Min.Y), y(point.High)
		if point.Low <= point.High && finite(point.High) && (high > low || !finite(point.Y)) {
			c.StrokeLines(thin, []vg.Point{{X: at - serif, Y: low}, {X: at + serif, Y: low}, {X: at, Y: low}, {X: at, Y: high}, {X: at - serif, Y: high}, {X: at + serif, Y: high}})
		}
		if !finite(point.Y) {
			continue
		}
		if before := t.points[max(i-1, 0)]; t.joined && i > 0 && finite(before.Y) {
			c.StrokeLine2(thin, x(before.X), y(before.Y), at, y(point.Y))
		}
		c.DrawGlyph(t.symbol(), vg.Point{X: at, Y: y(point.Y)})
	}
}

// thinned keeps, of the points in each column one unit wide, those of least and
// greatest value, with an interval that holds every interval in the column.
func thinned(points []Point, x func(float64) vg.Length) (kept []Point) {
	points = slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return !finite(p.Y) && !finite(p.High) })
	for len(points) > 0 {
		end := 1
		for end < len(points) && int(x(points[end].X)) == int(x(points[0].X)) {
			end++
		}
		column := points[:end]
		points = points[end:]
		low, high := math.Inf(1), math.Inf(-1)
		for _, p := range column {
			low, high = min(low, p.Low), max(high, p.High)
		}
		byValue := func(a, b Point) int { return cmp.Compare(a.Y, b.Y) }
		ends := []Point{slices.MinFunc(column, byValue), slices.MaxFunc(column, byValue)}
		slices.SortFunc(ends, func(a, b Point) int { return cmp.Compare(a.X, b.X) })
		for _, p := range ends[:min(end, 2)] {
			kept = append(kept, Point{p.X, p.Y, low, high})
		}
	}
	return kept
}

// cloud draws points as dots.
type cloud struct {
	points []Point
	colour color.NRGBA
}

func (d cloud) Thumbnail(c *draw.Canvas) {
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: d.colour, Radius: 2, Shape: draw.CircleGlyph{}}, c.Center())
}

func (d cloud) Plot(c draw.Canvas, p *plot.Plot) {
	const side, mostBars = vg.Length(2.5), 400
	x, y := p.Transforms(&c)
	if len(d.points) <= mostBars {
		for i := range d.points {
			trace{colour: d.colour, points: d.points[i : i+1], shape: draw.CircleGlyph{}}.Plot(c, p)
		}
		return
	}
	var dots vg.Path
	drawn, bounds := spots{}, spots{}
	for _, point := range d.points {
		if at := (vg.Point{X: x(point.X), Y: y(point.Y)}); finite(point.Y) && drawn.fresh(at, side) {
			half := vg.Point{X: side / 2, Y: side / 2}
			dots = append(dots, vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)}.Path()...)
		}
		if m, end, ok := point.oneSided(); ok && bounds.fresh(vg.Point{X: x(point.X), Y: y(end)}, 3*side) {
			m.glyph.Color = d.colour
			c.DrawGlyph(m.glyph, vg.Point{X: x(point.X), Y: y(end)})
		}
	}
	c.SetColor(d.colour)
	c.Fill(dots)
}

// strip marks the gaps at the foot of a graph, in a row for each kind.
type strip struct {
	gaps map[float64]Gap
	all  Gap
}

// stripRow is the share of a graph's height that one row takes.
const stripRow = 0.055

func (s strip) Plot(c draw.Canvas, p *plot.Plot) {
	x, _ := p.Transforms(&c)
	row := 0.0
	for i, m := range gapMarks {
		if s.all&(1<<i) == 0 {
			continue
		}
		fillRectangle(c, color.Gray{Y: 243}, vg.Rectangle{
			Min: vg.Point{X: c.Min.X + 0.25, Y: c.Y(row*stripRow) + 0.25}, Max: vg.Point{X: c.Max.X, Y: c.Y((row + 1) * stripRow)},
		})
		drawn := spots{}
		for _, position := range slices.Sorted(maps.Keys(s.gaps)) {
			if at := (vg.Point{X: x(position), Y: c.Y((row + 0.5) * stripRow)}); s.gaps[position]&(1<<i) != 0 && drawn.fresh(at, 2) {
				c.DrawGlyph(m.glyph, at)
			}
		}
		row++
	}
}
