package study

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/engine/study/internal/record"
)

// versionDirectoryFormat names a subdirectory of progress/ by its [job.WorkVersion].
// Any other subdirectory holds work of [initialWorkVersion].
const versionDirectoryFormat = "design-%d.streams-%d"

// savedWork is the files of one case in one subdirectory of progress/.
type savedWork struct {
	directory string
	version   job.WorkVersion
	names     []string
}

// listProgress indexes the design and progress files of every version by case ID.
func (d *directory) listProgress() error {
	root := filepath.Join(d.path, progressDir)
	subdirectories, err := os.ReadDir(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	d.savedWork = map[string][]savedWork{}
	for _, subdirectory := range subdirectories {
		if subdirectory.Type().IsRegular() {
			continue
		}
		work := savedWork{directory: filepath.Join(root, subdirectory.Name())}
		if _, err := fmt.Sscanf(subdirectory.Name(), versionDirectoryFormat, &work.version.Design, &work.version.Streams); err != nil {
			work.version = initialWorkVersion
		}
		entries, err := os.ReadDir(work.directory)
		if err != nil {
			return err
		}
		namesByID := map[string][]string{}
		for _, entry := range entries {
			id, suffix, _ := strings.Cut(entry.Name(), ".")
			if _, isShard := shardOfFile(suffix); isID(id) && (isShard || suffix == designType) {
				namesByID[id] = append(namesByID[id], entry.Name())
			}
		}
		for id, names := range namesByID {
			work.names = names
			d.savedWork[id] = append(d.savedWork[id], work)
		}
	}
	return nil
}

// partitionWork splits a case's saved work by whether this build can resume it.
func (d *directory) partitionWork(c *Case) (resumable, incompatible []savedWork) {
	for _, work := range d.savedWork[c.ID] {
		if work.version == getWorkVersion(job.Command(c.Command)) {
			resumable = append(resumable, work)
		} else {
			incompatible = append(incompatible, work)
		}
	}
	return resumable, incompatible
}

// selectWork returns the most advanced work of a case that this build can resume.
// If there is none, it has no names, and the directory for new files.
func (d *directory) selectWork(c *Case) savedWork {
	resumable, _ := d.partitionWork(c)
	if len(resumable) > 0 {
		return slices.MaxFunc(resumable, func(a, b savedWork) int { return cmp.Compare(a.readFraction(), b.readFraction()) })
	}
	version := getWorkVersion(job.Command(c.Command))
	name := fmt.Sprintf(versionDirectoryFormat, version.Design, version.Streams)
	return savedWork{directory: filepath.Join(d.path, progressDir, name), version: version}
}

// readProgress passes each readable progress record to visit.
func (w savedWork) readProgress(visit func(Shard, progress)) {
	for _, name := range w.names {
		if shard, ok := shardOfFile(name); ok {
			records, _ := record.Unseal[progress](filepath.Join(w.directory, name), progressType) // unreadable work counts as unsaved
			for _, p := range records {
				visit(shard, p)
			}
		}
	}
}

// readFraction returns the finished fraction of the case under its most advanced shard count.
func (w savedWork) readFraction() (fraction float64) {
	byShardCount := map[int]float64{}
	w.readProgress(func(shard Shard, p progress) {
		byShardCount[shard.Count] += p.Done
		fraction = max(fraction, byShardCount[shard.Count])
	})
	return min(fraction, 1)
}

// readIncompatiblePartial returns the most advanced partial result among the work
// that this build cannot resume, or nil.
func (d *directory) readIncompatiblePartial(c *Case) json.RawMessage {
	var best progress
	_, incompatible := d.partitionWork(c)
	for _, work := range incompatible {
		work.readProgress(func(_ Shard, p progress) {
			if p.Partial != nil && p.Done >= best.Done {
				best = p
			}
		})
	}
	return best.Partial
}

// listRestartNotes describes the unfinished cases whose only saved work has another version.
func (d *directory) listRestartNotes(o *outcomes) (notes []string) {
	caseCounts := map[string]int{}
	for _, c := range d.study.distinct() {
		if resumable, incompatible := d.partitionWork(c); resumable == nil && incompatible != nil && o.of[c.ID].kind != finished {
			mismatch := describeMismatch(incompatible[0].version, job.Command(c.Command))
			caseCounts[fmt.Sprintf("%s; the old files stay in %s", mismatch, incompatible[0].directory)]++
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(caseCounts)) {
		notes = append(notes, fmt.Sprintf("%d of the unfinished cases must restart, with the same seeds: %s", caseCounts[reason], reason))
	}
	return notes
}
