package job

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Stored studies depend on these keys: never change them.
func TestKeys(t *testing.T) {
	for want, spec := range map[string]Spec{
		`{"command":"tv","x":2,"b":3,"a":[1,2,3,4,5],"start":[1,1],"epsilon":0.00001,"at":[3,9],"precision":0.001,` +
			`"relative-precision":0.02,"tail-pairs":4096,"confidence":0.95}`: {Command: TV, Options: map[string]Value{"at": "9,3,9", "seed": "1", "threads": "5"}},
		`{"command":"exact shuffle","size":4,"epsilon":0.00001}`: {Command: ExactShuffle, Options: map[string]Value{"size": "4", "threads": "1"}},
		`{"command":"tv shuffle","size":4,"versus":"stationary","epsilon":0.00001,"pairs":10,"confidence":0.95}`: {
			Command: TVShuffle, Options: map[string]Value{"size": "4", "pairs": "1e1"},
		},
	} {
		if j, err := spec.Parse(); err != nil || j.Key() != want {
			t.Errorf("%v has the key %s (%v)", spec, j.Key(), err)
		}
	}
}

// The first release wrote the keys in testdata/keys.jsonl: never regenerate them.
func TestKeysMatchFirstRelease(t *testing.T) {
	lines, err := os.ReadFile("testdata/keys.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(lines) {
		var stored struct {
			Spec
			Matrix string         `json:"matrix"`
			Key    jsontext.Value `json:"key"`
		}
		if err := json.Unmarshal(line, &stored); err != nil {
			t.Fatal(err)
		}
		if stored.Matrix != "" {
			path := filepath.Join(t.TempDir(), "matrix")
			if err := os.WriteFile(path, []byte(stored.Matrix), 0o600); err != nil {
				t.Fatal(err)
			}
			stored.Options["file"] = Value(path)
		}
		if j, err := stored.Parse(); err != nil {
			t.Errorf("%s: %v", line, err)
		} else if j.Key() != string(stored.Key) {
			t.Errorf("%s has the key %s", line, j.Key())
		}
	}
}

func TestKeyMembersAreEscapedAsInFirstRelease(t *testing.T) {
	const expected = `"\u003ca\u0026b\u003e é\u2028"`
	if actual := member("start", "<a&b> é\u2028").value; actual != expected {
		t.Errorf("the member is %s; expected %s", actual, expected)
	}
}

func TestNormalizeIsInKeyOnlyIfSet(t *testing.T) {
	for option, expected := range map[string]bool{"": false, "normalize=false": false, "normalize=true": true} {
		if key := parse(t, ExactMatrix, "rows=[[.9,.1],[1/2,50%]];"+option).Key(); strings.Contains(key, "normalize") != expected {
			t.Errorf("%q gives the key %s", option, key)
		}
	}
}

func TestEveryOptionIsKnownToTheKey(t *testing.T) {
	known := slices.Concat(modelOptions, startOptions, curveOptions, pairOptions, randomOptions,
		[]string{"size", "file", "rows", "normalize", "coupling", "as-printed", "shot", "paths"})
	for name, command := range commands {
		for _, option := range command.options {
			if !slices.Contains(known, option) && (command.run != nil || command.design != nil) {
				t.Errorf("%s has the option %s; add it to Job.Key and to this test", name, option)
			}
		}
	}
}
