package study

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/lockstep-mcmc/lockstep/engine/atomicfile"
	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/engine/study/results"
)

// export writes the results of the cases that have any, in the study's order.
func (r *runner) export() (*Status, error) {
	r.flaws = nil
	outcomes, err := r.readState()
	if err != nil {
		return nil, err
	}
	defer outcomes.close()
	for _, c := range r.study.distinct() {
		if r.savedWork[c.ID] != nil && outcomes.of[c.ID].kind == finished { // a crash preceded the removal
			_ = r.openCaseFiles(c, whole).clear(new(journal))
		}
	}
	subdirectories, _ := os.ReadDir(filepath.Join(r.path, progressDir)) // cleanup is best effort
	for _, subdirectory := range subdirectories {
		atomicfile.RemoveAbandoned(filepath.Join(r.path, progressDir, subdirectory.Name()))
	}

	path := filepath.Join(r.path, results.File)
	if err = r.replaceResults(path, outcomes); err == nil {
		err = r.writeTables(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; the work is intact, and study merge writes its results", err)
	}
	return r.status(outcomes)
}

// readState lists the saved work and then indexes all journals. In that order, a case
// that another writer finishes meanwhile is found in at least one of them.
func (d *directory) readState() (*outcomes, error) {
	listErr := d.listProgress()
	outcomes, err := d.readJournals(everyJournal)
	return outcomes, errors.Join(err, listErr)
}

// WriteResults writes to w the lines of results.jsonl for what the journals in dir
// hold now. It takes no lock and changes nothing, so it leaves out cases whose
// shares await a merge.
func WriteResults(dir string, w io.Writer) error {
	s, err := Open(dir)
	if err != nil {
		return err
	}
	d := &directory{path: dir, study: s}
	outcomes, err := d.readState()
	if err != nil {
		return err
	}
	defer outcomes.close()
	return d.writeLines(w, outcomes)
}

var failureBody = fmt.Appendf(nil, `{"schema":%d}`, job.Schema)

func (d *directory) writeLines(w io.Writer, o *outcomes) error {
	for _, c := range d.study.Cases {
		var result []byte
		var err error
		at, recorded := o.of[c.ID]
		if recorded {
			result, err = o.read(at)
		} else if result = d.readIncompatiblePartial(&c); result == nil {
			continue
		}
		if err == nil && at.kind == failed {
			result, err = failureBody, json.Unmarshal(result, &c.Failure)
		}
		if err != nil {
			return err
		}
		line, err := c.Line(result)
		if err != nil {
			return err
		}
		if _, err := w.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return nil
}

// replaceResults writes results.jsonl, with a backup if that drops a finished result.
func (r *runner) replaceResults(path string, o *outcomes) error {
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := r.writeLines(file, o); err != nil {
		return err
	}
	if !r.dropsResult(path, o) {
		return file.Commit()
	}
	backupPath, err := file.CommitWithBackup()
	if err == nil {
		r.Options.notify("the new results lack some of the old, which are kept as " + backupPath)
	}
	return err
}

// dropsResult reports whether the file at path may hold a finished result that the
// new results lack, because its case was removed or its journal was lost.
func (d *directory) dropsResult(path string, o *outcomes) bool {
	file, err := os.Open(path)
	if err != nil {
		return ignoreNotExist(err) != nil
	}
	defer func() { _ = file.Close() }() // it was only read
	inStudy := make(map[string]bool, len(d.study.Cases))
	for _, c := range d.study.Cases {
		inStudy[c.ID] = true
	}
	for lines := bufio.NewReaderSize(file, 1<<16); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil && !json.Valid(line) { // the end, or a truncated line
			return !errors.Is(err, io.EOF)
		}
		line = bytes.TrimSpace(line)
		if len(line) == 0 || bytes.HasSuffix(line, failureBody[1:]) || bytes.Contains(line, []byte(`"complete":false`)) {
			continue
		}
		id, _, _ := bytes.Cut(bytes.TrimPrefix(line, []byte(`{"case":{"id":"`)), []byte(`"`))
		at := o.of[string(id)]
		if !inStudy[string(id)] || at.kind != finished {
			return true
		}
		if result, err := o.read(at); err != nil || !bytes.HasSuffix(line, bytes.TrimPrefix(result, []byte("{"))) {
			return true
		}
	}
}

func (r *runner) writeTables(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	return atomicfile.Write(filepath.Join(r.path, results.SummaryFile), func(summary io.Writer) error {
		return atomicfile.Write(filepath.Join(r.path, results.CurvesFile), func(curves io.Writer) error {
			return results.WriteCSV(summary, curves, file, r.Threads)
		})
	})
}
