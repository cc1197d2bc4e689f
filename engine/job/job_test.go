package job

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/gibbs"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// spec reads options written as name=value, separated by semicolons.
func spec(command Command, options string) Spec {
	s := Spec{Command: command, Options: map[string]Value{}}
	for option := range strings.SplitSeq(options, ";") {
		if name, value, ok := strings.Cut(option, "="); ok {
			s.Options[name] = Value(value)
		}
	}
	return s
}

func parse(t *testing.T, command Command, options string) *Job {
	t.Helper()
	j, err := spec(command, options).Parse()
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func expectRejection(t *testing.T, command Command, options, want string) {
	t.Helper()
	_, err := spec(command, options).Parse()
	if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("%s %s: want %q, got %v", command, options, want, err)
	}
}

func TestBadParametersAreNamed(t *testing.T) {
	for _, bad := range []string{"0", "-1", "NaN", "Inf", "1e999", "", "two"} {
		for _, command := range []Command{TV, Exact, Bound, Couple} {
			for _, name := range []string{"x", "b", "start", "versus", "epsilon", "steps", "at", "depth"} {
				expectRejection(t, command, name+"="+bad, name+" ")
			}
			expectRejection(t, command, "a=1,"+bad+",3,4,5", " a")
		}
		for _, name := range []string{"precision", "relative-precision", "tail-pairs", "pairs", "confidence", "threads", "time-limit"} {
			expectRejection(t, TV, name+"="+bad, name+" is")
		}
		expectRejection(t, SampleGamma, "n=1;shape="+bad, "shape is")
		expectRejection(t, SampleGamma, "n=1;shape=1;rate="+bad, "rate is")
		expectRejection(t, SamplePosterior, "n="+bad, "n is")
	}
}

func TestConflictsAreRefused(t *testing.T) {
	for options, want := range map[string]string{
		"pairs=10;precision=0.1":    "exclude each other",
		"a=3":                       "give depth",
		"a=1,2,3;depth=4":           "depth 4 needs 5",
		"start=1,2,3":               "depth 4 needs 2",
		"steps=5;at=6":              "from 1 to 5",
		"shape=2":                   `no option "shape"`,
		"pairs=1,000":               "whole number",
		"seed=18446744073709551616": "seed is",
	} {
		expectRejection(t, TV, options, want)
	}
	expectRejection(t, SampleGamma, "n=1", "shape is missing")
	expectRejection(t, "walk", "", "command is")
}

func TestLibraryRefusesInTheSameWords(t *testing.T) {
	for options, change := range map[string]func(*gibbs.Problem, *engine.Options){
		"epsilon=0":   func(_ *gibbs.Problem, o *engine.Options) { o.Epsilon = 0 },
		"epsilon=-1":  func(_ *gibbs.Problem, o *engine.Options) { o.Epsilon = -1 },
		"epsilon=NaN": func(_ *gibbs.Problem, o *engine.Options) { o.Epsilon = math.NaN() },
		"steps=-3":    func(_ *gibbs.Problem, o *engine.Options) { o.Steps = -3 },
		"pairs=-3":    func(_ *gibbs.Problem, o *engine.Options) { o.Pairs = -3 },
		"kernel=sse":  func(_ *gibbs.Problem, o *engine.Options) { o.Kernel = "sse" },
		"x=Inf":       func(p *gibbs.Problem, _ *engine.Options) { p.X = math.Inf(1) },
	} {
		j := parse(t, TV, "")
		change(&j.problem, &j.options)
		_, err := gibbs.TV(t.Context(), j.problem, j.options)
		if err == nil {
			t.Fatalf("the library accepts %s", options)
		}
		expectRejection(t, TV, options, err.Error())
	}
}

func TestSpellingsOfOneJob(t *testing.T) {
	for want, spellings := range map[string][]string{
		"x=2;b=3;a=1,2,3,4,5;start=1,1;versus=stationary;epsilon=0.00001": {
			"", "depth=4", "a=[1, 2, 3, 4, 5]", "a=c(1,2,3,4,5)", "a= 1 2 3 4 5 ", "a=(1,2,3,4,5,)", "x=4/2", "start=1",
		},
		"a=3,3,3,3;pairs=1000000": {"a=3;depth=3;pairs=1e6", "a=3;depth=3.0;pairs=1_000_000"},
		"time-limit=1m30s":        {"time-limit=90"},
	} {
		for _, spelling := range spellings {
			got, want := parse(t, TV, "seed=1;"+spelling), parse(t, TV, "seed=1;"+want)
			if got.depth = 0; !reflect.DeepEqual(got, want) {
				t.Errorf("%q gives %+v, want %+v", spelling, got, want)
			}
		}
	}
}

func TestSpecInJSONKeepsEveryBitOfTheSeed(t *testing.T) {
	var s Spec
	if err := json.Unmarshal([]byte(`{"command": "tv", "options": {"a": [1, 2, 3, 4], "pairs": 1e6, "seed": 18446744073709551615}}`), &s); err != nil {
		t.Fatal(err)
	}
	j, err := s.Parse()
	if err != nil {
		t.Fatal(err)
	}
	if seed, drawn := j.Seed(); seed != math.MaxUint64 || drawn || j.problem.Depth() != 3 || j.options.Pairs != 1e6 {
		t.Errorf("%+v", j)
	}
}

var runField = regexp.MustCompile(`"run":\{.*?\}`)

// output is a sample's bytes, or a result's JSON without its run.
func output(t *testing.T, j *Job) []byte {
	t.Helper()
	if sampler := j.Sampler(); sampler != nil {
		var out bytes.Buffer
		complete, err := sampler.Write(t.Context(), &out, func(buffer []byte, values []float64, _ int64) []byte {
			buffer, _ = binary.Append(buffer, binary.LittleEndian, values)
			return buffer
		}, nil)
		if err != nil || !complete {
			t.Fatal(complete, err)
		}
		return out.Bytes()
	}
	result, err := j.Run(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	return runField.ReplaceAll(text, nil)
}

func TestOutputDependsOnlyOnSeedAndInput(t *testing.T) {
	type job struct {
		command Command
		options string
	}
	jobs := []job{{TV, "pairs=1001;steps=2"}, {Couple, "pairs=1001;steps=2"}, {SamplePosterior, "n=100"}}
	if !testing.Short() {
		jobs = append(jobs, job{TV, "precision=0.02;relative-precision=0.5;epsilon=0.01"}, job{TV, "pairs=1001;steps=300;depth=3"},
			job{SampleGamma, "shape=0.7;n=6e5"}, job{SamplePosterior, "n=7e4"})
	}
	settings := []string{"threads=2", "threads=3", "threads=16"}
	for _, kernel := range kernels.Available()[1:] {
		settings = append(settings, "kernel="+kernel.Name)
	}
	for _, s := range jobs {
		want := output(t, parse(t, s.command, s.options+";seed=5;threads=1"))
		for _, setting := range settings {
			if !bytes.Equal(output(t, parse(t, s.command, s.options+";seed=5;"+setting)), want) {
				t.Errorf("%v differs with %s", s, setting)
			}
		}
		if bytes.Equal(output(t, parse(t, s.command, s.options+";seed=6")), want) {
			t.Errorf("%v ignores its seed", s)
		}
	}
}

func TestRateIsNotScale(t *testing.T) {
	values := make([]float64, 40_000)
	if _, err := binary.Decode(output(t, parse(t, SampleGamma, "shape=2;rate=4;n=4e4;seed=1")), binary.LittleEndian, values); err != nil {
		t.Fatal(err)
	}
	var m engine.Moments
	for _, value := range values {
		m.Merge(engine.Observe(value))
	}
	if math.Abs(m.Mean-0.5) > 4*m.StdErr() {
		t.Errorf("the mean of Γ(2, 4) is %v", m.Mean)
	}
}

func TestResultsHaveThePromisedFields(t *testing.T) {
	for command, test := range map[Command][2]string{
		TV: {"pairs=64;steps=4;seed=42", `"schema":1 "chain":{"kind":"gibbs","x":2,"b":3,"a":[1,2,3,4,5],"start":[1,1],"versus":"stationary"}
			"seed":"42" "streams": "confidence":0.95 "precision": "curve":[{"t":1,"pairs":64, "mixing_time":{"epsilon":0.00001,
			"by_coupling": "rate": "precision_met": "tail_reliable":true "complete":true "steps":2581713`},
		Bound:  {"depth=3;x=1;b=2", `"constants": "eta":14.8125 "beta":0.777 "r":0.987189 "d":18.609 "steps":41692 "proved":true`},
		Couple: {"pairs=64;steps=1;versus=3", `"versus":[3,3] "shot":{"t":1,"pairs":64, "breaches":{"checked":64,"order":0,`},
	} {
		text := string(output(t, parse(t, command, test[0])))
		for field := range strings.FieldsSeq(test[1]) {
			if !strings.Contains(text, field) {
				t.Errorf("%s lacks %s: %s", command, field, text)
			}
		}
	}
}
