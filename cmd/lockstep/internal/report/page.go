package report

import (
	"bytes"
	_ "embed" // the page's template
	"fmt"
	"html/template"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/chart"
	"github.com/lockstep-mcmc/lockstep/engine/job"
)

// The names of what a report writes, within its directory.
const (
	PageFile        = "report.html"
	FigureDirectory = "figures"
)

//go:embed page.html
var pageSource string

// The types below are what the template sees.
type (
	page struct {
		Title, Versions, Directory string
		Cases, Failed, Unfinished  int
		Sections                   []part
	}
	part struct {
		ID, Title, Command, Extent string
		Findings, Reading          []string
		Remarks                    []*remark
		Chapters                   []chapter
		Table                      table
	}
	chapter struct {
		Title  string
		Plates []plate
	}
	plate struct {
		Name, Caption string
		SVG           template.HTML
	}
)

// Save stores one file of a report under a slash-separated name.
type Save func(name string, write func(io.Writer) error) error

// Write saves each figure as SVG and PDF, and then the page. It returns the number of figures.
func (r *Report) Write(save Save) (figures int, err error) {
	p := page{Title: r.title, Versions: strings.Join(r.versions, ", "), Directory: FigureDirectory}
	names := figureNames{}
	for _, s := range r.sections {
		shown := part{
			ID: slug(s.command), Title: s.title, Command: s.command, Extent: s.extent(),
			Findings: s.findings(), Reading: s.reading(), Remarks: s.remarks.sorted(), Table: s.table(),
		}
		for title, f := range s.figures(r.drawn) {
			printed, err := saveFigure(save, names.allocate(s.command, f), f)
			if err != nil {
				return 0, err
			}
			if n := len(shown.Chapters); n == 0 || shown.Chapters[n-1].Title != title {
				shown.Chapters = append(shown.Chapters, chapter{Title: title})
			}
			last := &shown.Chapters[len(shown.Chapters)-1]
			last.Plates = append(last.Plates, printed)
		}
		p.Sections = append(p.Sections, shown)
		p.Cases += len(s.outcomes)
		p.Failed += s.remarks.counts[failed]
		p.Unfinished += s.remarks.counts[unfinished]
	}
	layout, err := template.New(PageFile).Funcs(template.FuncMap{"counted": counted}).Parse(pageSource)
	if err != nil {
		return 0, err
	}
	return len(names), save(PageFile, func(w io.Writer) error { return layout.Execute(w, p) })
}

// figures yields the section's figures, each with the title of its chapter. They
// are made one at a time, since each may hold a point for every setting.
func (s *section) figures(drawn map[int]job.Result) iter.Seq2[string, figure] {
	return func(yield func(string, figure) bool) {
		more := len(withResults(s.settings)) > 0
		emit := func(title string, f figure) { more = more && yield(title, f) }
		mapped := func(title string, shown ...quantity) {
			for _, pair := range s.pairs() {
				for _, q := range shown {
					emit(title, s.heatMap(pair, q))
				}
			}
		}
		if shown := s.curveSettings(); s.sweeps == nil && len(shown) > 0 {
			emit("Curve", figure{"curve", "The distance and its bounds by step." + s.firstReplicate(), chart.Of(drawn[shown[0].record])})
		}
		shown := slices.DeleteFunc(s.columns(), func(q quantity) bool { return q != s.main() && q != meeting && !q.isDecay() })
		mapped("Heat maps", shown...)
		for _, w := range s.sweeps {
			title := "Against " + w.along.axis.Label
			for _, q := range shown {
				emit(title, s.graph(w, q))
			}
			if f, ok := s.curves(w, drawn); ok {
				emit(title, f)
			}
		}
		if s.has(slack) && s.sweeps != nil {
			const title = "The theorem against the measurement"
			mapped(title, slack)
			emit(title, s.scatter())
			for _, w := range s.sweeps {
				emit(title, s.ladder(w))
				emit(title, s.graph(w, slack))
			}
		}
	}
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

// slug makes a name that is safe in any file system and in a link.
func slug(text string) string {
	return strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(shortened(text, 80)), "-"), "-")
}

// figureNames is the set of file names in use, without their extensions.
type figureNames map[string]bool

// allocate returns an unused name for a figure of a command.
func (used figureNames) allocate(command string, f figure) string {
	name := slug(slug(command) + "-" + f.name)
	for stem, n := name, 2; used[name]; n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	used[name] = true
	return name
}

var figureFormats = []chart.Format{chart.SVG, chart.PDF}

func saveFigure(save Save, name string, f figure) (plate, error) {
	saved := plate{Name: name, Caption: f.caption}
	for _, format := range figureFormats {
		err := save(FigureDirectory+"/"+name+"."+string(format), func(w io.Writer) error {
			var file bytes.Buffer
			if err := f.picture.Write(&file, format); err != nil {
				return err
			}
			if format == chart.SVG { // the markup is the plotting library's own, and it escapes all text
				_, element, _ := strings.Cut(file.String(), "<svg")
				saved.SVG = template.HTML("<svg" + element)
			}
			_, err := w.Write(signFigure(file.Bytes(), format))
			return err
		})
		if err != nil {
			return saved, err
		}
	}
	return saved, nil
}
