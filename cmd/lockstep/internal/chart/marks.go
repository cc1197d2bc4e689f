package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Gap is a set of reasons why a value is missing.
type Gap uint8

// The members of a [Gap].
const (
	Failed Gap = 1 << iota
	Unfinished
	NoValue
)

// mark is a symbol with its meaning. It is a [plot.Thumbnailer].
type mark struct {
	name  string
	glyph draw.GlyphStyle
}

func (m mark) Thumbnail(c *draw.Canvas) { c.DrawGlyphNoClip(m.glyph, c.Center()) }

var darkGrey = color.Gray{Y: 70}

// gapMarks are in the order of the members of a [Gap].
var gapMarks = []mark{
	{"failed", draw.GlyphStyle{Color: color.NRGBA{190, 20, 20, 255}, Radius: 3.2, Shape: outline{{-1, -1}, {1, 1}, {0, 0}, {-1, 1}, {1, -1}}}},
	{"unfinished", draw.GlyphStyle{Color: darkGrey, Radius: 2.4, Shape: draw.RingGlyph{}}},
	{"no value", draw.GlyphStyle{Color: darkGrey, Radius: 3.2, Shape: outline{{-1, 0}, {1, 0}}}},
}

func (g Gap) marks() (marks []mark) {
	for i, m := range gapMarks {
		if g&(1<<i) != 0 {
			marks = append(marks, m)
		}
	}
	return marks
}

// The marks of a value that is known only from one side.
var (
	atLeast = mark{"at least", draw.GlyphStyle{Color: darkGrey, Radius: 4, Shape: outline{{-1, 0}, {0, 1.6}, {1, 0}, {-1, 0}}}}
	atMost  = mark{"at most", draw.GlyphStyle{Color: darkGrey, Radius: 4, Shape: outline{{-1, 0}, {0, -1.6}, {1, 0}, {-1, 0}}}}
)

// shapes tell lines apart in black and white.
var shapes = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.SquareGlyph{}}

// outline is a glyph made of one line through points within a unit square.
type outline [][2]vg.Length

func (o outline) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	var line []vg.Point
	for _, corner := range o {
		line = append(line, at.Add(vg.Point{X: corner[0], Y: corner[1]}.Scale(style.Radius/math.Sqrt2)))
	}
	c.StrokeLines(draw.LineStyle{Color: style.Color, Width: 0.9}, line)
}

// spots remembers where something was drawn, so that a picture's size is bounded
// however many points fall on one place.
type spots map[[2]int]bool

// fresh reports whether nothing was yet drawn in the square of this side around a point.
func (s spots) fresh(at vg.Point, side vg.Length) bool {
	spot := [2]int{int(at.X / side), int(at.Y / side)}
	seen := s[spot]
	s[spot] = true
	return !seen
}

// key is a legend that runs in rows under a graph.
type key []entry

type entry struct {
	name   string
	sample plot.Thumbnailer
}

const keyRow = vg.Length(12)

func (k *key) add(name string, sample plot.Thumbnailer) {
	if name != "" {
		*k = append(*k, entry{name, sample})
	}
}

func (k *key) addMarks(marks ...mark) {
	for _, m := range marks {
		k.add(m.name, m)
	}
}

// layOut returns the top left corner of each entry, from that of the key, and the key's height.
func (k key) layOut(format Format, width vg.Length) (corners []vg.Point, height vg.Length) {
	var column vg.Length
	for _, e := range k {
		column = max(column, sampleWidth+format.lettering(smallSize).Width(e.name)+margin)
	}
	for i := range k {
		columns := max(1, int(width/column))
		corners = append(corners, vg.Point{X: column * vg.Length(i%columns), Y: -keyRow * vg.Length(i/columns)})
		height = keyRow * vg.Length(i/columns+1)
	}
	return corners, height
}

const sampleWidth = vg.Length(20)

// The size of a graph without its key: the text width of most journals holds it unscaled.
const graphWidth, graphHeight = 5 * vg.Inch, 3.3 * vg.Inch

// newSheet draws the key, and returns the sheet with the room that is left above it.
func (k key) newSheet(format Format) (sheet, draw.Canvas) {
	const edge, indent = vg.Length(4), vg.Length(30)
	corners, height := k.layOut(format, graphWidth-indent)
	s := newSheet(format, graphWidth, graphHeight+height)
	style := format.lettering(smallSize)
	style.YAlign = draw.YCenter
	for i, e := range k {
		corner := corners[i].Add(vg.Point{X: indent, Y: height + edge/2})
		sample := draw.Canvas{Canvas: s.Canvas,
			Min: corner.Sub(vg.Point{Y: keyRow}), Max: corner.Add(vg.Point{X: sampleWidth - edge})}
		e.sample.Thumbnail(&sample)
		s.FillText(style, vg.Point{X: corner.X + sampleWidth, Y: sample.Center().Y + 1}, e.name)
	}
	return s, draw.Crop(s.Canvas, edge, -2*edge, height+2*edge, -edge)
}
