package render

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/job"
)

func parse(t *testing.T, text string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestDigits(t *testing.T) {
	point, interval := estimate(math.Log10(9.96e-6), math.Log10(9.61e-6), math.Log10(1.026e-5))
	for _, test := range [][2]string{
		{point + " " + interval, "1.00e-5 [9.6e-6, 1.03e-5]"},
		{significant(-184546.5, 3, math.Round), "3.16e-184547"},
		{plusMinus(0.72401, 0.7222, 0.72585), "0.7240 ± 0.0019"},
		{plusMinus(7.507e-4, 7.42e-4, 7.5965e-4), "(7.507 ± 0.090)e-4"},
		{plusMinus(engine.Unknown(), 0, 1.21e-9), "at most 1.3e-9"},
		{Count(int64(2581713)), "2,581,713"},
		{Number(1e-5), "1e-5"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}

func TestIntervalsAreRoundedOutwards(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		value, width := -200*source.Float64()*source.Float64(), math.Pow(10, -7*source.Float64())
		_, interval := estimate(value, value-width, value+width)
		lowText, highText, _ := strings.Cut(strings.Trim(interval, "[]"), ", ")
		low, high := math.Log10(parse(t, lowText)), math.Log10(parse(t, highText))
		if low > value-width+1e-12 || high < value+width-1e-12 || high-low > 4*width {
			t.Fatalf("10^(%v ± %v) is written %s", value, width, interval)
		}
	}
}

func TestSampleFormatsHoldTheSameBits(t *testing.T) {
	for _, spec := range []job.Spec{
		{Command: job.SampleGamma, Options: map[string]job.Value{"shape": "0.01", "n": "33000", "seed": "1"}},
		{Command: job.SamplePosterior, Options: map[string]job.Value{"n": "100", "seed": "1"}},
	} {
		j, err := spec.Parse()
		if err != nil {
			t.Fatal(err)
		}
		var want []float64
		for _, format := range []Format{Raw, CSV, Table, JSON} {
			var out bytes.Buffer
			if complete, _, err := Sample(t.Context(), &out, j.Sampler(), format, nil); err != nil || !complete {
				t.Fatal(complete, err)
			}
			if format == Raw {
				for word := range slices.Chunk(out.Bytes(), 8) {
					want = append(want, math.Float64frombits(binary.LittleEndian.Uint64(word)))
				}
				continue
			}
			if format == JSON && !json.Valid(out.Bytes()) {
				t.Errorf("%s: the JSON is malformed", spec.Command)
			}
			_, body, _ := strings.Cut(out.String(), "\n")
			var got []float64
			for field := range strings.FieldsFuncSeq(body, func(r rune) bool { return strings.ContainsRune(",\t\n[]", r) }) {
				if value, err := strconv.ParseFloat(field, 64); err == nil {
					got = append(got, value)
				}
			}
			if len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("%s: %s differs from raw", spec.Command, format)
			}
		}
	}
}

func TestMixingTimeWithoutAnEstimateKeepsItsInterval(t *testing.T) {
	mixing := engine.MixingTime{Low: new(int64(129)), High: new(int64(132))}
	if got := describeMixing(mixing, intervalLabel(0.95)); got != "95% interval [129, 132]" {
		t.Errorf("got %q", got)
	}
}
