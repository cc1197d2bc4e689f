package study

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/engine/study/internal/record"
	"github.com/lockstep-mcmc/lockstep/engine/study/results"
)

// The files in testdata/e8ae1fc were written by the build of that commit. Every
// later release must pass these tests: never regenerate the files.
//
//	finished/     study run finished.yaml
//	sharded/      study run unfinished.yaml --shard 1/2, and study merge
//	stopped/      study run unfinished.yaml, with a time-limit in each simulation
//	checkpoints/  the jobs of createCheckpointJobs

func copyReleasedFiles(t *testing.T) string {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/e8ae1fc")))
	return dir
}

func createCheckpointJobs(t *testing.T) map[string]*job.Job {
	return map[string]*job.Job{
		"tv":        mustJob(t, job.TV, "steps=5", "depth=2", "pairs=120000"),
		"couple":    mustJob(t, job.Couple, "steps=5", "pairs=100000"),
		"hypercube": mustJob(t, job.TVHypercube, "steps=5", "size=4", "pairs=400000"),
		"shuffle":   mustJob(t, job.TVShuffle, "steps=5", "size=4", "pairs=300000"),
		"matrix":    mustJob(t, job.TVMatrix, "steps=5", "file=testdata/e8ae1fc/weather.csv", "pairs=200000"),
	}
}

// raiseWorkVersions makes this build act as one whose models have all changed.
func raiseWorkVersions(t *testing.T) {
	previous := getWorkVersion
	t.Cleanup(func() { getWorkVersion = previous })
	getWorkVersion = func(command job.Command) job.WorkVersion {
		version := previous(command)
		version.Design += 100
		return version
	}
}

// runWithBothVersions runs test with the models' real versions, and with raised ones.
func runWithBothVersions(t *testing.T, test func(*testing.T)) {
	t.Run("current versions", test)
	t.Run("raised versions", func(t *testing.T) {
		skipIfShort(t)
		raiseWorkVersions(t)
		test(t)
	})
}

func canResumeReleasedWork(command job.Command) bool {
	return getWorkVersion(command) == job.WorkVersion{Design: 1, Streams: 1}
}

func createCancelledContext(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}

// runCheckpoint returns the result of one run, and its notes.
func runCheckpoint(ctx context.Context, t *testing.T, path string, j *job.Job) (result job.Result, notes string) {
	t.Helper()
	c, err := OpenCheckpoint(t.Context(), path, j, SaveEvery)
	check(t, err)
	defer c.Close()
	c.Notify = func(message string) { notes += message }
	result, err = c.Run(ctx, nil)
	check(t, err)
	return result, notes
}

func readSealed[T any](t *testing.T, path, fileType string) T {
	t.Helper()
	items, err := record.Unseal[T](path, fileType)
	check(t, err)
	return items[0]
}

// computeUninterrupted returns the result of a job under a stored design, or under
// its own if design is nil.
func computeUninterrupted(t *testing.T, j *job.Job, design []byte) string {
	t.Helper()
	if design == nil {
		result, err := j.Run(t.Context(), nil)
		check(t, err)
		return withoutRun(t, result)
	}
	loaded, err := j.LoadDesign(design)
	check(t, err)
	check(t, loaded.Migrate(t.Context(), 2))
	tally, complete, err := loaded.Run(t.Context(), 2, nil)
	check(t, err)
	return withoutRun(t, loaded.Result(tally, complete, engine.RunInfo{}))
}

// flattenJSON returns the scalars of a JSON value by their paths.
func flattenJSON(t *testing.T, value any) map[string]string {
	text, err := json.Marshal(value)
	check(t, err)
	var tree any
	check(t, json.Unmarshal(text, &tree))
	scalars := map[string]string{}
	var visit func(path string, node any)
	visit = func(path string, node any) {
		switch node := node.(type) {
		case map[string]any:
			for name, child := range node {
				visit(path+"/"+name, child)
			}
		case []any:
			for index, child := range node {
				visit(fmt.Sprint(path, "/", index), child)
			}
		default:
			scalars[path] = fmt.Sprint(node)
		}
	}
	visit("", tree)
	return scalars
}

func TestReleasedFinishedCheckpointsOpenWhole(t *testing.T) {
	raiseWorkVersions(t)
	dir := copyReleasedFiles(t)
	for name, j := range createCheckpointJobs(t) {
		path := filepath.Join(dir, "checkpoints", name+".finished")
		before := read(t, path)
		result, notes := runCheckpoint(createCancelledContext(t), t, path, j)
		actual := flattenJSON(t, result)
		for member, expected := range flattenJSON(t, readSealed[storedCheckpoint](t, path, checkpointType).Result) {
			if rest, isRate := strings.CutPrefix(member, "/rate/"); isRate {
				member = "/upper_decay/" + rest
			}
			if actual[member] != expected {
				t.Errorf("%s: %s is %q, expected %q", name, member, actual[member], expected)
			}
		}
		if _, hasRate := actual["/rate/value"]; hasRate || notes != "" || read(t, path) != before {
			t.Errorf("%s: the result has a rate (%t), the file changed, or there are notes: %q", name, hasRate, notes)
		}
	}
}

func TestReleasedUnfinishedCheckpointsResumeOrRestart(t *testing.T) {
	runWithBothVersions(t, func(t *testing.T) {
		dir := copyReleasedFiles(t)
		for name, j := range createCheckpointJobs(t) {
			path := filepath.Join(dir, "checkpoints", name+".unfinished")
			before, stored := read(t, path), readSealed[storedCheckpoint](t, path, checkpointType)
			partial, notes := runCheckpoint(createCancelledContext(t), t, path, j)
			backupPaths := glob(t, path+".*.old")
			if canResumeReleasedWork(j.Command()) {
				// A run that was cancelled beforehand has only the saved pairs.
				if pairs := flattenJSON(t, partial)["/curve/0/pairs"]; len(pairs) < len("10000") || notes != "" || backupPaths != nil {
					t.Errorf("%s: %q saved pairs were reused, with the notes %q", name, pairs, notes)
				}
			} else if stored.Design = nil; len(backupPaths) != 1 || read(t, backupPaths[0]) != before || !strings.Contains(notes, "restarts with the same seed") {
				t.Errorf("%s: the restart has the backups %q and the notes %q", name, backupPaths, notes)
			}
			result, notes := runCheckpoint(t.Context(), t, path, j)
			if expected := computeUninterrupted(t, j.WithSeed(stored.Seed), stored.Design); withoutRun(t, result) != expected || notes != "" {
				t.Errorf("%s: with the notes %q, the result is\n%s\nexpected\n%s", name, notes, withoutRun(t, result), expected)
			}
		}
	})
}

func TestInterruptedMigrationSavesFinishedBlocks(t *testing.T) {
	path, j := filepath.Join(copyReleasedFiles(t), "checkpoints", "tv.unfinished"), createCheckpointJobs(t)["tv"]
	c, err := OpenCheckpoint(t.Context(), path, j, SaveEvery)
	check(t, err)
	defer c.Close()
	resumed := &task{job: c.Job, keeper: c, saveEvery: SaveEvery, meter: engine.NewMeter(nil), threads: c.Job.Threads}
	check(t, resumed.plan(t.Context(), false))
	_, err = resumed.run(t.Context(), allBlocks)
	check(t, err)
	done, err := resumed.migrateDesign(createCancelledContext(t))
	check(t, err)
	if fraction := readSealed[storedCheckpoint](t, path, checkpointType).Progress[0].Done; done || fraction != 1 {
		t.Errorf("done is %t and the saved fraction is %g; expected false and 1", done, fraction)
	}
}

// readCells returns the cells of a CSV file that are not empty, by row and column name.
func readCells(t *testing.T, path ...string) map[string]string {
	rows, err := csv.NewReader(strings.NewReader(read(t, path...))).ReadAll()
	check(t, err)
	cells := map[string]string{}
	for index, row := range rows[1:] {
		for column, cell := range row {
			if name := rows[0][column]; cell != "" {
				cells[fmt.Sprint(index, " ", row[2], " ", name)] = cell
			}
		}
	}
	return cells
}

// expectSameExports compares the files that a merge wrote in dir with those of an
// earlier release, in which the rate of a tv command is its upper_decay.
func expectSameExports(t *testing.T, dir, releasedDir string) {
	t.Helper()
	for _, name := range []string{results.File, results.CurvesFile} {
		if read(t, dir, name) != read(t, releasedDir, name) {
			t.Errorf("%s has changed", name)
		}
	}
	expected := map[string]string{}
	for key, cell := range readCells(t, releasedDir, results.SummaryFile) {
		if strings.Contains(key, " tv ") {
			key = strings.Replace(key, " rate.", " upper_decay.", 1)
		}
		expected[key] = cell
	}
	if actual := readCells(t, dir, results.SummaryFile); !maps.Equal(actual, expected) {
		t.Errorf("%s has\n%v\nexpected\n%v", results.SummaryFile, actual, expected)
	}
	if header, _, _ := strings.Cut(read(t, dir, results.SummaryFile), "\n"); !strings.Contains(header, ",rate.value,") {
		t.Errorf("the column rate.value is missing from %s", header)
	}
}

func loadReleasedStudy(t *testing.T, root, file, dir string) (*Study, string) {
	t.Helper()
	s, err := Load(filepath.Join(root, file))
	check(t, err)
	stored, err := Open(filepath.Join(root, dir))
	if check(t, err); !slices.Equal(ids(stored), ids(s)) {
		t.Fatalf("%s has the IDs %q, expected %q", file, ids(s), ids(stored))
	}
	return s, filepath.Join(root, dir)
}

func TestReleasedFinishedStudyOpensWhole(t *testing.T) {
	raiseWorkVersions(t)
	s, dir := loadReleasedStudy(t, copyReleasedFiles(t), "finished.yaml", "finished")
	status, notes := run(t, dir, s, Options{})
	if status.Finished != 9 || notes != "" || len(glob(t, dir, journalDir, "*")) != 1 || glob(t, dir, "*.old") != nil {
		t.Errorf("the status is %+v, with the notes %q", status, notes)
	}
	expectSameExports(t, dir, "testdata/e8ae1fc/finished")
}

func TestReleasedUnfinishedStudiesResumeOrRestart(t *testing.T) {
	runWithBothVersions(t, func(t *testing.T) {
		root := copyReleasedFiles(t)
		for _, name := range []string{"sharded", "stopped"} {
			s, dir := loadReleasedStudy(t, root, "unfinished.yaml", name)
			oldLines, oldFiles := read(t, dir, results.File), map[string]string{}
			for _, path := range glob(t, dir, progressDir, "*", "*") {
				oldFiles[path] = read(t, path)
			}
			status, err := ReadStatus(dir)
			check(t, err)
			var current bytes.Buffer
			if check(t, WriteResults(dir, &current)); current.String() != oldLines {
				t.Errorf("%s: the stored results, finished or partial, have changed", name)
			}

			expected, restartCount := map[string]string{}, 0
			for _, c := range status.Open {
				j, err := s.Cases[slices.Index(ids(s), c.ID)].job("") // without the stored time limit
				check(t, err)
				var design []byte
				if paths := glob(t, dir, progressDir, "*", c.ID+".design"); paths != nil && canResumeReleasedWork(j.Command()) {
					design = readSealed[storedDesign](t, paths[0], designType).Design
				} else if paths != nil {
					restartCount++
				}
				if (c.Done > 0) != (design != nil) {
					t.Errorf("%s: %s has %g of its work saved", name, c.Name, c.Done)
				}
				expected[c.ID] = computeUninterrupted(t, j.WithThreads(2), design)
			}
			if hasNote := strings.Contains(fmt.Sprint(status.Notes), "must restart, with the same seeds"); hasNote != (restartCount > 0) {
				t.Errorf("%s: %d cases restart, with the notes %q", name, restartCount, status.Notes)
			}

			if name == "sharded" { // without the saved work of shard 1, a case stays open
				_, err = RunShard(t.Context(), dir, nil, Shard{2, 2}, Options{})
				check(t, err)
				status, err = Merge(t.Context(), dir, Options{})
				if check(t, err); len(status.Open) != restartCount {
					t.Errorf("%d cases are open after shard 2, expected %d", len(status.Open), restartCount)
				}
			}
			run(t, dir, s, Options{})
			lines := strings.Split(resultsIn(t, dir), "\n")
			for index, c := range s.Cases {
				if result, ran := expected[c.ID]; ran && !strings.HasSuffix(lines[index], result[1:]) {
					t.Errorf("%s: the result is\n%s\nexpected\n%s", name, lines[index], result)
				} else if !ran && !strings.Contains(runField.ReplaceAllString(oldLines, ""), lines[index]) {
					t.Errorf("%s: the finished result of %s has changed", name, c.Name)
				}
				for _, path := range glob(t, dir, progressDir, "*", c.ID+".*") {
					if canResumeReleasedWork(job.Command(c.Command)) || read(t, path) != oldFiles[path] {
						t.Errorf("%s is left over, or has changed", path)
					}
				}
			}
			if fileCount := len(glob(t, dir, progressDir, "*", "*")); fileCount != 2*restartCount {
				t.Errorf("%s: %d old files remain for %d restarted cases", name, fileCount, restartCount)
			}
		}
	})
}
