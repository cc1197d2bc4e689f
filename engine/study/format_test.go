package study

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/engine/study/internal/record"
	"github.com/lockstep-mcmc/lockstep/engine/study/results"
)

// The files in testdata/format1 were written by a build that called itself
// v0.0.1. Every later release must pass these tests: never regenerate the files.

func oldFiles(t testing.TB) string {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
	return dir
}

func TestAnOldStudyKeepsItsCasesAndResults(t *testing.T) {
	old := oldFiles(t)
	dir := filepath.Join(old, "study")
	s, err := Load(filepath.Join(old, "study.yaml"))
	check(t, err)
	if stored, err := Open(dir); err != nil || !slices.Equal(ids(stored), ids(s)) {
		t.Fatalf("the stored cases are not those of the file: %v", err)
	}

	var lines strings.Builder
	if err := WriteResults(dir, &lines); err != nil || lines.String() != read(t, dir, results.File) {
		t.Errorf("the journals give other results: %v", err)
	}
	_, err = Merge(t.Context(), dir, Options{})
	check(t, err)
	expectSameExports(t, dir, "testdata/format1/study")

	before := read(t, dir, results.File)
	status, _ := run(t, dir, s, Options{})
	if len(status.Open) != 1 || status.Count(Failed) != 1 || !strings.HasPrefix(read(t, dir, results.File), before) {
		t.Errorf("carrying on gives %+v, or changes old results", status)
	}
}

func TestOldCheckpointsOpen(t *testing.T) {
	dir := oldFiles(t)
	result, err := carryOn(t.Context(), filepath.Join(dir, "finished.checkpoint"), mustJob(t, job.TV, "pairs=100", "steps=2"))
	if check(t, err); result.(*job.TVResult).Run.Version != "v0.0.1" || len(result.(*job.TVResult).Curve) != 2 {
		t.Errorf("the finished checkpoint holds %+v", result)
	}
	result, err = carryOn(createCancelledContext(t), filepath.Join(dir, "begun.checkpoint"), mustJob(t, job.TVShuffle, "size=3", "pairs=1e12", "steps=2"))
	if check(t, err); result.(*job.DiscreteResult).Seed != 14262099597925001134 {
		t.Errorf("the unfinished checkpoint gives %+v", result)
	}
}

// FuzzStoredFiles gives the readers records whose checksums are right.
func FuzzStoredFiles(f *testing.F) {
	bodies := func(path string) (text string) {
		for line := range strings.Lines(read(f, path)) {
			text += line[len("01234567 "):]
		}
		return text
	}
	journals, _ := filepath.Glob("testdata/format1/study/journal/*")
	f.Add(bodies("testdata/format1/study/cases.lockstep"), bodies(journals[0]))
	f.Fuzz(func(t *testing.T, cases, journal string) {
		dir := t.TempDir()
		check(t, os.Mkdir(filepath.Join(dir, journalDir), 0o777))
		for name, text := range map[string]string{casesFile: cases, journalDir + "/j.1-of-2": journal} {
			var file []byte
			for line := range strings.Lines(text) {
				kind, body, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
				file = append(file, record.Line(kind, []byte(body))...)
			}
			check(t, os.WriteFile(filepath.Join(dir, name), file, 0o666))
		}
		var lines bytes.Buffer
		if WriteResults(dir, &lines) == nil {
			_ = results.WriteCSV(io.Discard, io.Discard, bytes.NewReader(lines.Bytes()), 1)
		}
		if status, err := ReadStatus(dir); err == nil && status.Finished+len(status.Open) != status.Cases {
			t.Errorf("the cases do not add up: %+v", status)
		}
	})
}
