package output

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/render"
)

func TestOnlyCompleteOutputDestroysFinishedFile(t *testing.T) {
	t.Chdir(t.TempDir())
	const partialCSV, mixedCSV = "t,complete\n1,false\n", "t,complete\n1,false\n2,true\n"
	for i, step := range []struct {
		content      string
		completeness Completeness
		expected     []string // the output, its backups from the oldest, and its marker file
	}{
		{"none", Empty, []string{"none"}},
		{"first", Complete, []string{"first"}},
		{"none", Empty, []string{"first"}},
		{partialCSV, Partial, []string{partialCSV, "first"}},
		{render.PartialMark, Partial, []string{render.PartialMark, "first"}},
		{"raw", PartialUnmarked, []string{"raw", "first", formatMarker(3)}},
		{"longer", PartialUnmarked, []string{"longer", "first", formatMarker(6)}},
		{mixedCSV, Complete, []string{mixedCSV, "first"}},
		{partialCSV, Partial, []string{partialCSV, "first", mixedCSV}},
	} {
		f, err := Open("output", "out")
		if err != nil {
			t.Fatal(err)
		}
		_, writeErr := io.WriteString(f, step.content)
		_, err = f.Commit(step.completeness)
		if isUnchanged := step.content != step.expected[0]; writeErr != nil || errors.Is(err, ErrUnchanged) != isUnchanged || !isUnchanged && err != nil {
			t.Fatalf("step %d: Write returned %v and Commit %v", i, writeErr, err)
		}
		var actual []string
		paths, _ := filepath.Glob("*")
		for _, path := range paths {
			text, _ := os.ReadFile(path)
			actual = append(actual, string(text))
		}
		if !slices.Equal(actual, step.expected) {
			t.Fatalf("step %d: %q contain %q, expected %q", i, paths, actual, step.expected)
		}
	}
}
