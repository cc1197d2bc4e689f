package matrix

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

const banner = "%%MatrixMarket matrix coordinate real general\n"

// forms holds one matrix as programs and people write it, with the states' names.
var forms = map[string]struct{ text, names string }{
	"plain":                {"0,0.25,0.75\n0.5,0.5,0\n1,0,0", "1 2 3"},
	"fractions":            {"0, 1/4, 3 / 4\n1/2, 1/2, 0\n1, 0, 0\n", "1 2 3"},
	"R write.csv":          {"\"\",\"a\",\"b, c\",\"d\"\n\"a\",0,0.25,0.75\n\"b, c\",0.5,0.5,0\n\"d\",1,0,0\n", "a b, c d"},
	"R without names":      {"\"\",\"V1\",\"V2\",\"V3\"\n\"1\",0,0.25,0.75\n\"2\",0.5,0.5,0\n\"3\",1,0,0\n", "1 2 3"},
	"R write.csv2":         {"\"\";\"a\";\"b\";\"c\"\n\"a\";0;0,25;0,75\n\"b\";0,5;0,5;0\n\"c\";1;0;0\n", "a b c"},
	"R write.table":        {"\"a\" \"b,\" \"c\"\n\"a\" 0 0.25 0.75\n\"b,\" 0.5 0.5 0\n\"c\" 1 0 0\n", "a b, c"},
	"R write.table, tab":   {"a\tb\tc\na\t0\t0.25\t0.75\nb\t0.5\t0.5\t0\nc\t1\t0\t0\n", "a b c"},
	"pandas":               {",0,1,2\n0,0.0,0.25,0.75\n1,0.5,0.5,0.0\n2,1.0,0.0,0.0\n", "0 1 2"},
	"pandas, no index":     {"0,1,2\n0.0,0.25,0.75\n0.5,0.5,0.0\n1.0,0.0,0.0\n", "0 1 2"},
	"pandas, no header":    {"0,0.0,0.25,0.75\n1,0.5,0.5,0.0\n2,1.0,0.0,0.0\n", "0 1 2"},
	"pandas pivot":         {"from,c,a,b\na,0.75,,0.25\nb,,0.5,0.5\nc,,1.0,\n", "a b c"},
	"fractional names":     {",0.0,0.5,1.0\n0.0,0,0.25,0.75\n0.5,0.5,0.5,0\n1.0,1,0,0\n", "0.0 0.5 1.0"},
	"numbered names":       {",#1,#2,#3\n#1,0,0.25,0.75\n#2,0.5,0.5,0\n#3,1,0,0\n", "#1 #2 #3"},
	"NumPy":                {"# a, b, c\n0.0e+00 2.5e-01 7.5e-01\n5.0e-01 5.0e-01 0.0e+00\n1.0e+00 0.0e+00 0.0e+00\n", "1 2 3"},
	"aligned":              {"  0    0.25  0.75 \n  0.5  0.5   0\n  1    0     0  \n", "1 2 3"},
	"blank zeros":          {",0.25,0.75\n0.5,0.5,\n1,,\n", "1 2 3"},
	"spreadsheet":          {"\ufeff,Weather,,,,\r\n,,,,,\r\n,,é,b,c,\r\n,é,0%,25%,75%,\r\n,b,50%,50%,0%,\r\n,c,100%,0%,0%,\r\n,,,,,\r\n", "é b c"},
	"Excel's hint":         {"sep=;\r0;0,25;0,75\r0,5;0,5;0\r1;0;0\r", "1 2 3"},
	"letter case":          {",C,É,B\né,0.75,0,0.25\nb,0,0.5,0.5\nc,0,1,0\n", "é b c"},
	"renamed by R":         {",X3,X2,X1\n1,0.75,0.25,0\n2,0,0.5,0.5\n3,0,0,1\n", "1 2 3"},
	"renamed by pandas":    {",3.0,2.0,1.0\n1,0.75,0.25,0\n2,0,0.5,0.5\n3,0,0,1\n", "1 2 3"},
	"mangled by R":         {",S.3,S.2,S.1\nS 1,0.75,0.25,0\nS 2,0,0.5,0.5\nS 3,0,0,1\n", "S 1 S 2 S 3"},
	"default rows":         {",a,b,c\n0,0,0.25,0.75\n1,0.5,0.5,0\n2,1,0,0\n", "a b c"},
	"default columns":      {",0,1,2\na,0,0.25,0.75\nb,0.5,0.5,0\nc,1,0,0\n", "a b c"},
	"labels that sum to 1": {",0.2,0.3,0.5\n0.2,0,0.25,0.75\n0.3,0.5,0.5,0\n0.5,1,0,0\n", "0.2 0.3 0.5"},
	"bare percentages":     {"0,25,75\n50,50,0\n100,0,0\n", "1 2 3"},
	"list":                 {"[[0, .25, 3/4],\n [50%, 0.5, 0],\n [1, 0, 0]]\n", "1 2 3"},
	"NumPy repr":           {"array([[0.  , 0.25, 0.75],\n       [0.5 , 0.5 , 0.  ],\n       [1.  , 0.  , 0.  ]])", "1 2 3"},
	"Fortran exponents":    {banner + "3 3 5\n1 2 2.5D-01\n1 3 7.5d-1\n2 1 5.0D-01\n2 2 .5\n3 1 1.0D+00\n", "1 2 3"},
	"Markdown":             {"| | a | b | c |\n|:--|--:|--:|--:|\n| a | 0 | .25 | .75 |\n| b | .5 | .5 | 0 |\n| c | 1 | 0 | 0 |\n", "a b c"},
	"market":               {banner + "% note\n3 3 6\n3 1 1\n1 2 .25\n\n1 3 .5\n1 3 .25\n2 1 .5\n2 2 5e-1\n", "1 2 3"},
	"market array":         {"%%MatrixMarket matrix array real general\n3 3\n0\n.5\n1\n.25\n.5\n0\n.75\n0\n0\n", "1 2 3"},
}

func TestEveryFormGivesTheSameMatrix(t *testing.T) {
	for form, c := range forms {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.TrimPrefix(c.text, "\ufeff"))
		for _, text := range []string{c.text, wide, compressText(c.text)} {
			m, err := Read(strings.NewReader(text))
			if err != nil {
				t.Errorf("%s: %v", form, err)
				continue
			}
			if !slices.Equal(m.Targets, []int32{1, 2, 0, 1, 0}) || !slices.Equal(m.Chances, []float64{0.25, 0.75, 0.5, 0.5, 1}) ||
				m.Name(0)+" "+m.Name(1)+" "+m.Name(2) != c.names {
				t.Errorf("%s: %+v", form, m)
			}
		}
	}
}

func TestSmallAndSymmetricFormsAreRead(t *testing.T) {
	for text, want := range map[string][]float64{
		"1":                                 {1},
		"\"\",\"V1\"\n\"1\",1\n":            {1},
		",0\n0,1.0\n":                       {1},
		"0,1\n0.0,1.0\n0.5,0.5\n":           {1, 0.5, 0.5},
		"0,1\n0.5,0.5\n":                    {1, 0.5, 0.5},
		",1\n0.5,0.5\n":                     {1, 0.5, 0.5},
		",1\n,1\n":                          {1, 1},
		",0,1\n0,0,1\n1,0.5,0.5\n":          {1, 0.5, 0.5},
		"row_0,0,1\n0.0,0,1\n1.0,0.5,0.5\n": {1, 0.5, 0.5},
		",0.0,1.0\n0.0,0,1\n1.0,0.5,0.5\n":  {1, 0.5, 0.5},
		",a,b\na,1,\nb,1,\n":                {1, 1},
		"a,b\n1,\n1,\n":                     {1, 1},
		"0.333,0.666\n0.5,0.5\n":            nil,
		"0.3333,0.6667\n1/2,50 %\n\n":       {0.3333, 0.6667, 0.5, 0.5},
		"%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 .25\n2 1 .75\n2 2 .25\n": {0.25, 0.75, 0.75, 0.25},
		"%%MatrixMarket matrix array real symmetric\n2 2\n.25\n.75\n.25\n":                    {0.25, 0.75, 0.75, 0.25},
	} {
		if m, err := Read(strings.NewReader(text)); (err != nil) != (want == nil) || err == nil && !slices.Equal(m.Chances, want) {
			t.Errorf("%q: %+v, %v; want %v", text, m, err, want)
		}
	}
}

func TestRowsMayMissOneByRounding(t *testing.T) {
	for row, noted := range map[string]bool{strings.Repeat("0.1,", 10): false, "0.333,0.333,0.333": true, "0.170,0.331,0.498": true, "0.3333333432674408,0.6666666865348816": true} {
		states := len(strings.Split(strings.Trim(row, ","), ","))
		m, err := Read(strings.NewReader(strings.Repeat(row+"\n", states)))
		if err != nil {
			t.Fatalf("%s: %v", row, err)
		}
		if _, chances := m.Row(0); math.Abs(total(chances)-1) > 1e-15 || (len(m.Notes()) > 0) != noted {
			t.Errorf("%s: %v with notes %q", row, chances, m.Notes())
		}
	}
}

var faults = map[string]string{
	"":                                       "empty",
	"0,1\n1,0":                               "periodic, with period 2",
	"0,1,0,0\n0,0,1,0\n0,0,0,1\n0,1,0,0":     "periodic, with period 3",
	"1,0\n0,1":                               "reducible",
	"1,0,0\n0.5,0,0.5\n0,0,1":                "reducible",
	"1,0,0\n0.45,0.9,0.45\n0,0,1":            "row 2 sums to 1.8",
	",a,b\na,0.5,0.499\nb,0.5,0.5":           `row "a" sums to 0.999`,
	"0.9,0.5\n0.1,0.5":                       "columns sum to 1",
	"1.5,-0.5\n0.5,0.5":                      "row 1, column 2 is -0.5",
	"0.5,0.5\nNaN,1":                         "is NaN",
	"0.5,0.5\n1/0,1":                         "is +Inf",
	"0.5,0.5\n0.5,01-Feb":                    `line 2 has "01-Feb"`,
	"0.5,NA,0.5\n1,0,0\n1,0,0":               `line 1 has "NA"`,
	"0.5,0.5\n1":                             "line 2 has 1 cells",
	"0.5,0.5\n0.5,0.5\n0.5,0.5":              "square",
	"a,b,c\n1,0,0\n1,0,0":                    "square",
	"a,b,\n1,0,a\n1,0,b":                     `line 2 has "a"`,
	"a,b,c\n.5,.5,0\n.2,.4,.4\n,,":           "row 3 (line 4) is empty",
	"a,b,c":                                  "no rows",
	"#DIV/0!,.5,0\n.2,.8,0\n1,0,0":           `line 1 has "#DIV/0!"`,
	",a,b\n,-,-\na,1,0\nb,1,0":               `line 2 has "-"`,
	",V1,V2\n2,.9,.1\n1,.5,.5":               "pair differently",
	",2,3\n1,.9,.1\n2,.5,.5":                 `column "3" has no row, and row "1" has no column`,
	",x,y\na,.9,.1\nb,.5,.5":                 `columns "x", "y" have no rows, and rows "a", "b" have no columns`,
	"0.9999995,0.000001\n0.000001,0.9999995": "row 1 sums to 1.0000005",
	"0.33,0.9,0\n0.33,0.1,0.5\n0.33,0,0.5":   "columns sum to 1",
	"0.998 0.00164\n0.00214 0.998":           "both the rows and the columns",
	"-0.1,0.1\n0.5,-0.5":                     "rate matrix",
	"[[0.9,0.1],[0.5,0.5]":                   "list of rows",
	"\x1f\x8b\x08":                           "gzip",
	"a,a\n1,0\n1,0":                          `two states are named "a"`,
	",b,x\na,0.5,0.5\nb,0.5,0.5":             `column "x" has no row`,
	"\xe9,\xe8\n1,0\n1,0":                    "not in UTF-8",
	"PK\x03\x04\x00":                         "not text",
	banner + "2 2 3\n1 1 1\n2 1 1\n":         "declares 3 entries, but there are 2",
	banner + "2 2 2\n0 0 1\n1 0 1\n":         "numbered from 1 to 2",
	banner + "2 3 0\n":                       "square",
	banner + "1000001 1000001 999999999\n":   "from 1 to 1000000",
	"%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 1 0\n": "the first line",
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range faults {
		_, err := Read(strings.NewReader(text))
		if refusal := new(input.Error); !errors.As(err, &refusal) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v; want one with %q", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range forms {
		f.Add(c.text)
	}
	for text := range faults {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Read(strings.NewReader(text))
		if err != nil {
			if refusal := new(input.Error); !errors.As(err, &refusal) {
				t.Fatalf("%v is not an input error", err)
			}
			return
		}
		for from := range m.States() {
			targets, chances := m.Row(from)
			if math.Abs(total(chances)-1) > 1e-12 || slices.Min(chances) <= 0 || !slices.IsSorted(targets) || int(slices.Max(targets)) >= m.States() {
				t.Fatalf("row %d is %v, %v", from, targets, chances)
			}
		}
	})
}
