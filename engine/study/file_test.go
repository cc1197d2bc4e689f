package study

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/study/results"
)

func mustParse(t testing.TB, text string) *Study {
	t.Helper()
	s, err := Parse([]byte(text), "testdata")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func listed(s *Study, of func(Case) string) (list []string) {
	for _, c := range s.Cases {
		list = append(list, of(c))
	}
	return list
}

func ids(s *Study) []string { return listed(s, func(c Case) string { return c.ID }) }

func TestGridsExpand(t *testing.T) {
	for text, want := range map[string]string{
		`grid: {x: [1, 2], b: [3, 1/2]}`:                                             "tv x=1 b=3|tv x=1 b=0.5|tv x=2 b=3|tv x=2 b=0.5",
		`grid: {x: {from: 0.1, to: 0.35, step: 0.1}}`:                                "tv x=0.1|tv x=0.2|tv x=0.3",
		`grid: {x: {from: 0.1, to: 0.7, step: 0.3}}`:                                 "tv x=0.1|tv x=0.4|tv x=0.7",
		`grid: {x: {from: 3, to: 1, count: 3}}`:                                      "tv x=3|tv x=2|tv x=1",
		`grid: {x: {from: 1e-2, to: 10, count: 4, scale: log}}`:                      "tv x=0.01|tv x=0.1|tv x=1|tv x=10",
		`grid: {depth: {from: 2, to: 4, count: 6, scale: log}}`:                      "tv depth=2|tv depth=3|tv depth=4",
		`grid: {a: [[1, 2, 3], "2,3,4"]}`:                                            "tv a=1,2,3|tv a=2,3,4",
		`grid: {command: [tv, bound], pairs: [10, 20]}`:                              "tv pairs=10|tv pairs=20|bound",
		`{replicates: 2, grid: {command: [tv, exact]}}`:                              "tv|tv|exact",
		`grid: [{x: 1}, {b: 1}]`:                                                     "tv x=1|tv b=1",
		`cases: [{command: tv hypercube, size: 3, start: 010}]`:                      "tv hypercube size=3 start=010",
		`cases: [&one {name: one, x: 1}, {<<: *one, name: two}]`:                     "one|two",
		`{"cases": [{"name": "\ud83d\ude00\/"}], "grid": {"x": 1}}`:                  "tv x=1|😀/",
		`Grid: {Command: TV  Shuffle, SIZE: {From: 2, To: 8, Count: 3, Scale: Log}}`: "tv shuffle size=2|tv shuffle size=4|tv shuffle size=8",
		`{defaults: {x: 5}, cases: [{x: null, b: null}, {}]}`:                        "tv x=null|tv",
		"{\"grid\"\n:{\"x\"\r\n\t:[1]}}":                                             "tv x=1",
		`grid: {seed: {from: 100000000000001, to: 100000000000002, step: 1}}`:        "tv seed=100000000000001|tv seed=100000000000002",
		`grid: {steps: [010, 0o10, 0x10]}`:                                           "tv steps=010|tv steps=8|tv steps=16",
		`grid: {x: [1,2, 3]}`:                                                        "tv x=1|tv x=2|tv x=3",
		`cases: [{name: 0x10}]`:                                                      "0x10",
		"cases:\n-\u00a0name: a\u00a0b\n- {name: 'c,\u00a0d'}":                       "a\u00a0b|c,\u00a0d",
		`{"cases": [{"name": "a // b, ]"}], /* c */}`:                                "a // b, ]",
		`defaults: {command: bound}`:                                                 "bound",
	} {
		if got := strings.Join(listed(mustParse(t, text), func(c Case) string { return c.Name }), "|"); got != want {
			t.Errorf("%s gives %s; want %s", text, got, want)
		}
	}
}

func TestOneCaseHasOneIDHoweverItIsWritten(t *testing.T) {
	want := ids(mustParse(t, "seed: 5\ncases: [{a: [1, 2, 7, 4], pairs: 1000}]"))
	for _, text := range []string{
		"{\n\t\"seed\": \"5\",\n\t\"cases\": [{\"pairs\": 1e3, \"a\": \"1,2,7,4\", \"x\": 2.0}]\n}",
		"\ufeff---\r\nseed: 5 # note\r\ndefaults:\r\n  depth: 3\r\n  precision: 0.1\r\ngrid:\r\n  a3: [7]\r\n  pairs: 1_000\r\ncases:\r\n---\r\n",
		"seed: 5\ndefaults: {steps: 9, threads: 1}\ncases: [{name: n, a: 1 2 7 4, --pairs: 1000, steps: null}]",
		"\t{\"seed\": 5, \"cases\": [{\"pairs\": 1000, \"a\": [1, 2, 7, 4]}]}",
		"// a\n{\"seed\": \"0x5\", // b\n/* c\n */ \"cases\": [{\"pairs\": 1000, \"a\": [1, 2, 7, 4,]},]} // d",
		"\n```json\n\t{\"seed\":\u00a05, \"cases\": [{\"pairs\": 1000, \"a\": [1, 2, 7, 4]}]}\n```\n",
		"```yaml\r\nseed: 5\r\ncases: [{a: [1, 2, 7, 4], pairs: 1000}]\r\n```",
		"# a\n%YAML 1.2\n---\nseed: 0x05\ncases: [{a: [1, 2, 7, 4], pairs: 0x3E8}]\n...\n",
		"seed:\u00a05\u00a0# a\ndefaults:\u00a0\n  a: [1,\u202f2, 7, 4]\n\u00a0\u00a0pairs: 1000",
		encodeUTF16("%YAML 1.2\n---\nseed: 5\ncases: [{a: [1, 2, 7, 4], pairs: 1000}]"),
		"seed: 5\ndefaults: {a3: 9, pairs: 1000}\ncases: [{a: [1, 2, 7, 4]}]",
		"seed: 5\ncases: [{a: [1,2, 7,4], pairs: 1000}]",
	} {
		if got := ids(mustParse(t, text)); !slices.Equal(got, want) {
			t.Errorf("%q gives %v; want %v", text, got, want)
		}
	}
}

func encodeUTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

// Stored studies hold these IDs and seeds, so they must never change.
func TestCaseIDsAndSeedsAreStable(t *testing.T) {
	s := mustParse(t, `
seed: 010
defaults: {pairs: 100, steps: 3}
grid:
  - x: {from: 1000000, to: 2000000, step: 1000000}
  - {x: {from: 0.1, to: 0.3, step: 0.1}, command: bound}
cases: [{command: exact matrix, rows: [[0.9, 0.1], [0.5, 0.5]]}]`)
	expected := []string{
		"78ceca57b888300984a79f1f6a7affd4 7304083212046534399",
		"20e5aa7f0bf121ec35421c2309ab0630 12620483017527964559",
		"189c8baa2b8db6e8bd8418ad4eaebc9e 0",
		"e6b76c97fc8cc26714600a202fb0ae0e 0",
		"f94dd19192c463a7a0d7b76b15650d81 0",
		"344e9292d1f222dab9b086f3424bcab4 0",
	}
	if actual := listed(s, func(c Case) string { return fmt.Sprint(c.ID, " ", c.Seed) }); !slices.Equal(actual, expected) {
		t.Errorf("the IDs and seeds are %q", actual)
	}
}

func TestTimeLimitAcceptsSlurmFormat(t *testing.T) {
	for _, text := range []string{"defaults:\n  time-limit: 1:30:00", "grid: {time-limit: [0-1:30]}"} {
		j, err := mustParse(t, text).Cases[0].job("")
		if err != nil || j.TimeLimit() != 90*time.Minute {
			t.Errorf("%q does not give 90 minutes (%v)", text, err)
		}
	}
}

func TestInlineRowsAcceptMatrixFileNumbers(t *testing.T) {
	for _, text := range []string{
		"cases: [{command: exact matrix, rows: [[.9,.1],[.5,.5]]}]",
		"grid: {command: exact matrix, rows: [[9/10, 1/10], [1/2, 1/2]]}",
		"defaults:\n  command: exact matrix\n  rows:\n  - [90%, 10%]\n  - ['1/2', 5e-1]",
	} {
		dir := t.TempDir()
		_, err := Run(t.Context(), dir, mustParse(t, text), Options{})
		check(t, err)
		var result struct {
			MixingTime struct{ Estimate int } `json:"mixing_time"`
			Stationary [2]float64
		}
		check(t, json.Unmarshal([]byte(read(t, dir, results.File)), &result))
		if result.MixingTime.Estimate != 13 || math.Abs(result.Stationary[0]-5.0/6) > 1e-14 {
			t.Errorf("%q gives %+v; expected 13 and 5/6", text, result)
		}
	}
}

func TestSeedsDifferAndIgnoreOtherCases(t *testing.T) {
	seeds := func(text string) []string {
		return listed(mustParse(t, text), func(c Case) string { return fmt.Sprint(c.Seed) })
	}
	small := seeds("{seed: 1, replicates: 2, grid: {x: [2]}}")
	large := seeds("{seed: 1, replicates: 3, grid: {x: [1, 2]}}")
	all := slices.Concat(large, seeds("{seed: 2, replicates: 3, grid: {x: [1, 2]}}"))
	if slices.Sort(all); !slices.Equal(large[3:5], small) || len(slices.Compact(all)) != 12 {
		t.Errorf("the seeds are %v and %v", small, large)
	}
	if own := seeds("{replicates: 2, cases: [{seed: 18446744073709551615}]}"); own[0] != "18446744073709551615" || own[1] == own[0] {
		t.Errorf("a case's own seed gives %v", own)
	}
}

func TestErrorsGiveTheLineAndTheKey(t *testing.T) {
	for text, want := range map[string]string{
		"":                                                      "empty",
		"seed: 1":                                               "nothing to run",
		"[1, 2]":                                                "line 1: expected keys",
		"The study:\n```\ngrid: {x: 1}\n```":                    "line 2 is a Markdown fence",
		"grid:\n  // a\n  x: 1":                                 "line 2 has a // or /* comment",
		"seed=1\ngrid:\n  x: 1":                                 `line 1 has no ": "`,
		"cases: [{x:1}]":                                        "a space after the colon",
		"name: caf\xe9\ngrid: {x: 1}":                           "UTF-8",
		"defaults: {\u200bx: 1}":                                `defaults.\u200bx: unknown key`,
		"```\n\ngrids: {}\n```":                                 "line 3: grids: unknown key",
		"// a\n{\"seed\": 1\n\"grid\": {}}":                     "line 3: invalid JSON",
		"{\"grid\": {\"x\": [1,":                                "line 1: invalid JSON",
		"{\"seed\": 1}\n{\"seed\": 2}":                          "2 JSON values",
		"{\"seed\": 1, /*\n*/\n\"Seed\": 2}":                    "line 3: seed: it is already given in line 1",
		"defaults: {time-limit: 1:30}":                          "1h30m or 1m30s",
		"seed: 0x10000000000000000":                             "line 1: seed: seed is",
		"grid:\n\tx: 1":                                         "line 2 is indented with a tab",
		"grid: {x: 1}\n---\ngrid: {x: 2}":                       "line 2: a second document",
		"\nseed: -1":                                            "line 2: seed: seed is",
		"\nreplicates: 1.5":                                     "line 2: replicates: it is",
		"\ngrids: {}":                                           "line 2: grids: unknown key",
		"defaults:\n  accuracy: 1":                              "line 2: defaults.accuracy: unknown key",
		"defaults:\n  x:\n":                                     "line 2: defaults.x: the value is missing",
		"defaults:\n  x: 1\n  x: 2":                             "line 3: defaults.x: it is already given in line 2",
		"defaults:\n  x: {from: 1}":                             "line 2: defaults.x: expected a number",
		"defaults:\n  b: 1\n  x: 1,5":                           "line 3: defaults.x: x is \"1,5\"",
		"defaults:\n  a: &a [*a]":                               "line 2: defaults.a: expected a number",
		"defaults:\n  x: 1\n  a: [1, -2, 3]":                    "line 3: defaults.a: ",
		"grid:\n  b: 1\n  x:\n  - 1\n  - -1":                    "line 5: grid.x: x is -1",
		"grid:\n  x: 1..5":                                      "line 2: grid.x: it is \"1..5\"; a range is",
		"grid:\n  x: seq(1, 5)":                                 "a range is",
		"cases:\n- {chain: shuffle}":                            "command: tv hypercube",
		"defaults: {replicates: 2}":                             "at the top of the file",
		"grid:\n  x: []":                                        "line 2: grid.x: the list is empty",
		"grid:\n  x: 1\n  a6: [1]":                              "line 3: grid.a6: a6 is given, but at depth 4",
		"grid:\n  x: 1\n  a2: [0]":                              "line 3: grid.a2: ",
		"grid:\n  x: {from: 1, to: 2}":                          "line 2: grid.x: a range is",
		"grid:\n  x: {from: 1, to: 2, step: -1}":                "line 2: grid.x: step is -1",
		"grid:\n  x: {from: 1, to: 2, num: 3}":                  "line 2: grid.x.num: unknown key",
		"grid:\n  x: {from: 0, to: 2, count: 3, scale: log}":    "both must be positive",
		"grid:\n  x: {from: 1, to: 2, step: 1e-300}":            "from 1 to 1000000",
		"grid:\n  x: &r {from: 1, to: 2, count: 2000}\n  b: *r": "more than 1000000",
		"cases:\n- x: 1\n- command: sample gamma":               "line 3: cases.command: it is \"sample gamma\"",
		"cases:\n- x: 1\n- {command: bound, pairs: 5}":          "line 3: cases.pairs: unknown key; bound takes",
		"cases:\n- x: 1\n- command: tv shuffle":                 "line 3: cases: size is missing",
		"cases:\n- command: tv matrix\n  epsilon: 0.1\n  file: no-such.csv": "line 4: cases.file: no-such.csv",
	} {
		_, err := Parse([]byte(text), "testdata")
		if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v; want %s", text, err, want)
		}
	}
}

func TestALongValueIsCutButStaysDistinct(t *testing.T) {
	shapes := strings.Repeat("2.5,", 400)
	s := mustParse(t, fmt.Sprintf("grid: {a: [[%s1], [%[1]s2]]}", shapes))
	if first, second := s.Cases[0].Name, s.Cases[1].Name; first == second || len(first) > 100 {
		t.Errorf("the names are %q and %q", first, second)
	}
}

func TestAHopelessCaseLeavesTheOthersAlone(t *testing.T) {
	s := mustParse(t, "cases: [{command: exact, depth: 900}, {pairs: 1e8}]")
	check(t, Store(t.Context(), t.TempDir(), s, Options{}))
	if !slices.ContainsFunc(s.assign(7), func(a assignment) bool { return a.owner == everyShard }) {
		t.Error("the large simulation is not shared")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("seed: 1\nreplicates: 2\ndefaults: &d {depth: 3}\ngrid: {x: {from: 1, to: 2, count: 3, scale: log}, a2: [1]}\ncases: [{<<: *d, command: bound}]")
	f.Add(`{"cases": [{"command": "exact matrix", "rows": [[0.5, 0.5], [1, 0]]}, {"command": "tv shuffle", "size": 3}]}`)
	f.Add("```\n// a\n{\"grid\":\u00a0{\"x\": [1, 2,]}}\n```")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file") {
			t.Skip("it would open whatever it names")
		}
		s, err := Parse([]byte(text), "testdata")
		if _, refused := errors.AsType[*input.Error](err); refused {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		if _, err := s.Cases[0].job(""); err != nil {
			t.Errorf("a case that was accepted fails: %v", err)
		}
	})
}
