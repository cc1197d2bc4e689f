package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"html"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/chart"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/engine/study"
	"github.com/lockstep-mcmc/lockstep/engine/study/results"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// line is a record of tv, whose varied parameters and mixing time are members of JSON objects.
func line(varied, mixing string) string {
	return fmt.Sprintf(`{"case":{"name":%q,"command":"tv","varied":{%s}},"schema":1,"confidence":0.9,"complete":true,`+
		`"chain":{"kind":"gibbs","x":2,"b":3,"a":[1,2,7,4],"start":[1],"versus":"stationary"},`+
		`"curve":[{"t":1,"tv":0.5,"tv_low":0.4,"tv_high":0.6}],"mixing_time":{"epsilon":0.01,%s},`+
		`"rate":{"value":0.5,"low":0.4,"high":0.6},"upper_decay":null,"theorem":{"steps":6000,"formula":{"scale":1}}}`+"\n", varied, varied, mixing)
}

func steps(n int) string { return fmt.Sprintf(`"estimate":%d,"low":%d,"high":%d`, n, n-1, n+2) }

func without(varied, failure string) string {
	return fmt.Sprintf(`{"case":{"name":"lost","command":"tv","varied":{%s},"failure":%q},"schema":1}`+"\n", varied, failure)
}

func read(t rapid.TB, lines ...string) *Report {
	t.Helper()
	r, err := Read("title", strings.NewReader(strings.Join(lines, "")), nil)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// written returns the page and the SVG files. PDF is slow, and left to the chart's tests.
func written(t rapid.TB, r *Report) map[string]string {
	t.Helper()
	files := map[string]string{}
	_, err := r.Write(func(name string, write func(io.Writer) error) (err error) {
		if !strings.HasSuffix(name, ".pdf") {
			var file strings.Builder
			err = write(&file)
			files[name] = file.String()
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func picture[P chart.Picture](t *testing.T, r *Report, name string) (none P) {
	t.Helper()
	for _, f := range r.sections[0].figures(r.drawn) {
		if f.name == name {
			return f.picture.(P)
		}
	}
	t.Fatalf("there is no figure %s", name)
	return none
}

func expect[T any](t *testing.T, got T, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func TestGridGivesLinesAndMaps(t *testing.T) {
	r := read(t, line(`"x":10,"b":1`, steps(30)), line(`"x":10,"b":2`, steps(40)), line(`"x":1,"b":1`, steps(20)),
		without(`"x":1,"b":2`, "broken"), without(`"x":100,"b":1`, ""), line(`"x":100,"b":2`, `"low":41`))
	g := picture[chart.Graph](t, r, "mixing-time-x")
	expect(t, g.Lines, "[{b = 1 [{0 20 19 22} {1 30 29 32} {2 NaN NaN NaN}]} {b = 2 [{0 NaN NaN NaN} {1 40 39 42} {2 NaN 41 NaN}]}]")
	expect(t, g.Gaps, fmt.Sprint(map[float64]chart.Gap{2: chart.Unfinished, 0: chart.Failed}))
	h := picture[chart.HeatMap](t, r, "map-looseness-x-b")
	expect(t, []chart.Cell{h.Cells[[2]int{0, 0}], h.Cells[[2]int{1, 1}], h.Cells[[2]int{2, 1}]}, "[{300 300 0} {150 150 0} {NaN ≤ 146.4 4}]")
	page := written(t, r)[PageFile]
	for _, want := range []string{"1 case failed", "1 case unfinished", "<td>broken</td>", "≥ 41", "from 20 (x = 1, b = 1) to 40 (x = 10, b = 2)", "90% intervals"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestExactMixingTimeKeepsItsInterval(t *testing.T) {
	for mixingTime, expected := range map[string]string{
		`"estimate":7`:                     "7",
		`"estimate":null,"low":5,"high":9`: "[5, 9]",
		`"estimate":null,"low":1`:          "≥ 1",
		`"estimate":null`:                  "≥ 2",
	} {
		r := read(t, strings.Replace(line("", mixingTime), `"command":"tv"`, `"command":"exact"`, 1))
		expect(t, r.sections[0].settings[0].text(mixing), expected)
	}
}

func TestReplicatesArePooledWithoutBias(t *testing.T) {
	r := read(t, line(`"x":1`, steps(10)), line(`"x":1`, steps(11)), line(`"x":1`, steps(18)),
		line(`"x":2`, steps(10)), line(`"x":2`, `"low":50`), without(`"x":3`, "broken"), line(`"x":3`, steps(5)))
	g := picture[chart.Graph](t, r, "mixing-time-x")
	expect(t, g.Lines[0].Points, "[{1 13 9 20} {2 NaN 9 NaN} {3 5 4 7}]")
	expect(t, g.Gaps, fmt.Sprint(map[float64]chart.Gap{3: chart.Failed}))
	expect(t, r.sections[0].settings[2].state(), "failed; results from 1 of 2 replicates")
}

func TestPlannedCasesWithoutALineAreUnfinished(t *testing.T) {
	var planned []study.Case
	for _, x := range []float64{1, 2} {
		varied := results.Fields{{Name: "x", Number: x}}
		planned = append(planned, study.Case{Name: fmt.Sprintf(`"x":%v`, x), Command: "tv", Varied: varied})
	}
	for file, want := range map[string]string{
		line(`"x":1`, steps(5)):                           "true map[2:2]",
		line(`"x":1`, steps(5)) + line(`"x":2`, steps(5)): "false map[]",
	} {
		r, err := Read("", strings.NewReader(file), planned)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, fmt.Sprint(r.Behind(), picture[chart.Graph](t, r, "mixing-time-x").Gaps), want)
	}
}

func TestListedCasesJoinTheGrid(t *testing.T) {
	r := read(t, line(`"depth":2,"a3":1,"start":"1,2"`, steps(10)), line(`"depth":5,"a3":2,"start":4`, steps(11)), line(``, steps(12)))
	var levels [][]results.Value
	for _, p := range r.sections[0].parameters {
		levels = append(levels, p.levels)
	}
	expect(t, levels, "[[2 3 5] [1 2 7] [4 1,2 default]]")
	// The parameters move together, so they make one line and no map.
	expect(t, picture[chart.Graph](t, r, "mixing-time-depth").Lines, "[{ [{2 10 9 12} {3 12 11 14} {5 11 10 13}]}]")
	expect(t, len(r.sections[0].pairs()), "0")
}

func TestEveryCommand(t *testing.T) {
	const two = "[[0.75,0.25],[0.25,0.75]]" // at distance 2^−(t+1)
	for _, c := range []struct {
		command job.Command
		options map[string]job.Value
		want    string
	}{
		{job.TV, map[string]job.Value{"depth": "3", "pairs": "512", "steps": "3", "seed": "1"}, "Mixing time at ε = 1e-5: ≥ 4."},
		{job.Exact, map[string]job.Value{"x": "1", "b": "2", "depth": "3"}, "Theorem ÷ mixing time at ε = 1e-5: 2,316."},
		{job.Bound, nil, "Steps by the theorem at ε = 1e-5: 2,581,713."},
		{job.Couple, map[string]job.Value{"pairs": "64", "steps": "3", "seed": "1"}, "<td>2,581,713</td>"},
		{job.TVHypercube, map[string]job.Value{"size": "4", "pairs": "256", "seed": "1"}, "<th>steps by the closed form</th>"},
		{job.TVShuffle, map[string]job.Value{"size": "4", "pairs": "256", "seed": "1"}, "Mean meeting time: "},
		{job.TVMatrix, map[string]job.Value{"rows": two, "pairs": "256", "seed": "1"}, "Mean meeting time: "},
		{job.ExactHypercube, map[string]job.Value{"size": "4"}, "Rate: 0.75."},
		{job.ExactShuffle, map[string]job.Value{"size": "4"}, "Rate: 0.5."},
		{job.ExactMatrix, map[string]job.Value{"rows": two}, "Mixing time at ε = 1e-5: 16."},
	} {
		j, err := job.Spec{Command: c.command, Options: c.options}.Parse()
		if err != nil {
			t.Fatal(err)
		}
		result, err := j.Run(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		encoded, _ := json.Marshal(result)
		var lines []string
		for _, seed := range []float64{1, 2} {
			text, _ := results.Case{Command: string(c.command), Varied: results.Fields{{Name: "n", Number: seed}}}.Line(encoded)
			lines = append(lines, string(text)+"\r\n\n")
		}
		if files := written(t, read(t, lines[0])); !strings.Contains(files[PageFile], c.want) || len(files) != 2 {
			t.Errorf("%s: %d files, and the page must say %q: %q", c.command, len(files), c.want, regexp.MustCompile(`<li>.*`).FindString(files[PageFile]))
		}
		if curves := picture[chart.Graph](t, read(t, lines...), "curves-n").Lines; len(curves) != 2 || len(curves[1].Points) < 3 {
			t.Errorf("%s: the curves are %v", c.command, curves)
		}
	}
}

func TestRateAndUpperDecayAreKeptApart(t *testing.T) {
	const stored = `"rate":{"value":0.5,"low":0.4,"high":0.6},"upper_decay":null`
	var lines []string
	for x, members := range []string{
		`"rate":{"value":0.1,"low":0.05,"high":0.15}`, // without upper_decay, rate is the bound's decay
		`"rate":null,"upper_decay":{"value":0.2,"low":0.15,"high":0.25}`,
		`"rate":{"value":0.8,"low":0.7,"high":0.9},"upper_decay":{"value":0.3,"low":0.25,"high":0.35}`,
	} {
		lines = append(lines, strings.Replace(line(fmt.Sprint(`"x":`, x), steps(5)), stored, members, 1))
	}
	r := read(t, lines...)
	expect(t, picture[chart.Graph](t, r, "rate-x").Lines[0].Points, "[{0 NaN NaN NaN} {1 NaN NaN NaN} {2 0.8 0.7 0.9}]")
	expect(t, picture[chart.Graph](t, r, "upper-decay-x").Lines[0].Points, "[{0 0.1 0.05 0.15} {1 0.2 0.15 0.25} {2 0.3 0.25 0.35}]")
	if page := written(t, read(t, lines[:2]...))[PageFile]; strings.Contains(page, "Rate") || !strings.Contains(page, "Decay of the coupling bound: from 0.1 ") {
		t.Errorf("without any rate, the findings are %q", regexp.MustCompile(`<li>.*`).FindAllString(page, -1))
	}
}

func saveToMap(files fstest.MapFS) Save {
	return func(name string, write func(io.Writer) error) error {
		var file bytes.Buffer
		err := write(&file)
		files[name] = &fstest.MapFile{Data: file.Bytes()}
		return err
	}
}

func TestUnsignedFiguresStayReplaceableWithoutTheirPage(t *testing.T) {
	r, files := read(t, line(``, steps(5))), fstest.MapFS{}
	if _, err := r.Write(saveToMap(files)); err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		file.Data = signatureComment.ReplaceAll(file.Data, nil)
	}
	expect(t, SignPageFigures(files, saveToMap(files)), "<nil>")
	page := files[PageFile]
	delete(files, PageFile)
	expect(t, r.FindForeignFile(files), "")

	files[PageFile], files["figures/tv-curve.svg"].Data = page, []byte("<svg>edited</svg>")
	expect(t, SignPageFigures(files, saveToMap(files)), "<nil>")
	expect(t, r.FindForeignFile(files), "figures/tv-curve.svg")
}

func TestEditedFigureIsNotReplaced(t *testing.T) {
	r, files := read(t, line(``, steps(5))), fstest.MapFS{}
	_, err := r.Write(saveToMap(files))
	if name := r.FindForeignFile(files); err != nil || name != "" {
		t.Fatalf("the report's own %q counts as foreign (%v)", name, err)
	}
	for _, name := range []string{"figures/tv-curve.pdf", "figures/tv-curve.svg"} {
		files[name].Data[500]++
		expect(t, r.FindForeignFile(files), name)
	}
}

func TestTextStaysText(t *testing.T) {
	const text = `</svg><script>"$(a)'&`
	varied := func(n int) string { return fmt.Sprintf(`%q:%q,"../b":%d`, text, text+fmt.Sprint(n%2), n/2) }
	r := read(t, line(varied(0), steps(5)), line(varied(1), steps(6)), line(varied(2), steps(7)), without(varied(3), text))
	r.title = text
	for name, file := range written(t, r) {
		if !regexp.MustCompile(`^(report\.html|figures/[a-z0-9-]+\.svg)$`).MatchString(name) {
			t.Errorf("a file is named %q", name)
		}
		if strings.Contains(file, "<script") || strings.Count(file, "<svg") != strings.Count(file, "</svg>") {
			t.Errorf("%s has the text as markup", name)
		}
		if !strings.Contains(html.UnescapeString(file), text) && !strings.Contains(name, "curves-b") && !strings.Contains(name, "bounds-b") && !strings.Contains(name, "against") {
			t.Errorf("%s lacks the text", name)
		}
		if address := regexp.MustCompile(`(src|href)="[^f#]|url\(`).FindString(file); address != "" {
			t.Errorf("%s refers to something outside: %s", name, address)
		}
	}
}

func TestLargeStudyGivesSmallPage(t *testing.T) {
	var lines []string
	for i := range 3000 {
		if varied := fmt.Sprintf(`"x":%d,"b":%d`, 1+i/25, 1+i%25); i%7 == 3 {
			lines = append(lines, without(varied, fmt.Sprint("reason ", i)))
		} else {
			lines = append(lines, line(varied, steps(10+i%97)))
		}
	}
	r := read(t, lines...)
	if page := written(t, r)[PageFile]; len(page) > 3<<20 || !strings.Contains(page, "429 cases failed") || strings.Count(page, "<tr>") > mostRows+mostRemarks+2 {
		t.Errorf("the page has %d bytes and %d rows", len(page), strings.Count(page, "<tr>"))
	}
	expect(t, len(picture[chart.Graph](t, r, "mixing-time-x").Cloud.Points), "3000")
	expect(t, len(picture[chart.HeatMap](t, r, "map-rate-x-b").Cells), "1000")
}

// Whatever the cases, each is in one setting, and each sweep holds every setting once.
func TestNothingIsDropped(t *testing.T) {
	value := rapid.SampledFrom([]string{"", "1", "2", "1e-300", `"1,2"`, `"a"`})
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		for range rapid.IntRange(1, 12).Draw(t, "cases") {
			var members []string
			for _, name := range []string{"x", "start", "a2"} {
				if v := value.Draw(t, name); v != "" {
					members = append(members, fmt.Sprintf("%q:%s", name, v))
				}
			}
			varied := strings.Join(members, ",")
			lines = append(lines, rapid.SampledFrom([]string{line(varied, steps(9)), line(varied, `"low":4`), without(varied, "no"), without(varied, "")}).Draw(t, "line"))
		}
		r := read(t, lines...)
		s, cases := r.sections[0], 0
		for _, at := range s.settings {
			cases += at.cases
		}
		if cases != len(lines) {
			t.Fatalf("%d of %d cases are in settings", cases, len(lines))
		}
		for _, w := range s.sweeps {
			for _, line := range w.lines {
				if len(slices.CompactFunc(slices.Clone(line), func(a, b *setting) bool { return compare(a, b, w.along) == 0 })) != len(line) {
					t.Fatal("a line has two settings at one level")
				}
			}
			if n := len(slices.Concat(w.lines...)); n != len(s.settings) {
				t.Fatalf("a sweep holds %d of %d settings", n, len(s.settings))
			}
		}
		for _, f := range s.figures(r.drawn) {
			if f.caption == "" {
				t.Fatalf("%s has no caption", f.name)
			}
		}
	})
}

func TestText(t *testing.T) {
	nan := math.NaN()
	for want, c := range map[string]struct {
		q quantity
		e estimate
	}{
		"2,581,713":                 {theorem, exactly(2581713)},
		"1.235e20":                  {theorem, exactly(1.23456e20)},
		"26.5 [26, 27]":             {mixing, estimate{26.5, 26, 27}},
		"[3, 9]":                    {mixing, estimate{nan, 3, 9}},
		"12 ≥ 10":                   {mixing, estimate{12, 10, nan}},
		"0.6667 [0.6661, 0.6673]":   {rate, estimate{0.66666, 0.66619, 0.66721}},
		"0.557809":                  {rate, estimate{0.55780922, 0.557809219, 0.557809221}},
		"95,600 [92,200, 99,300]":   {slack, estimate{95619, 92204, 99297}},
		"1.5e-7 [1.11e-7, 2.01e-7]": {gap, estimate{1.5e-7, 1.119e-7, 2.001e-7}},
		none:                        {rate, exactly(nan)},
	} {
		var o outcome
		o.measured[c.q] = c.e
		expect(t, o.text(c.q), want)
	}
}

func TestRefusals(t *testing.T) {
	whole := line(``, steps(3))
	for want, file := range map[string]string{
		"holds no case":  "",
		"line 2":         whole + whole[:99],
		`"sample gamma"`: strings.Replace(whole, `"tv",`, `"sample gamma",`, 1),
		"record 1":       strings.Replace(whole, `"t":1`, `"t":"one"`, 1),
	} {
		_, err := Read("", bytes.NewReader([]byte(file)), nil)
		if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
}
