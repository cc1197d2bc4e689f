package study

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lockstep-mcmc/lockstep/engine/atomicfile"
	"github.com/lockstep-mcmc/lockstep/engine/study/internal/record"
)

const (
	designType   = "design"
	progressType = "progress"
)

type storedDesign struct {
	Release string `json:"release"`
	Design  []byte `json:"design"`
}

// caseFiles is the [keeper] of one shard of a case in a study's directory.
type caseFiles struct {
	*directory
	studyCase *Case
	work      savedWork
	share     Shard
	saved     bool
}

func (d *directory) openCaseFiles(c *Case, share Shard) *caseFiles {
	return &caseFiles{directory: d, studyCase: c, work: d.selectWork(c), share: share}
}

func (f *caseFiles) getPath(suffix string) string {
	return filepath.Join(f.work.directory, f.studyCase.ID+"."+suffix)
}

func (f *caseFiles) load() (design []byte, saved []progress, err error) {
	stored, err := record.Unseal[storedDesign](f.getPath(designType), designType)
	if err != nil {
		return nil, nil, f.skipUnreadable(f.getPath(designType), err)
	}
	for _, name := range f.work.names {
		share, ok := shardOfFile(name)
		if !ok || f.share.sibling(share) {
			continue
		}
		path := filepath.Join(f.work.directory, name)
		items, err := record.Unseal[progress](path, progressType)
		if err = f.skipUnreadable(path, err); err != nil {
			return nil, nil, err
		}
		for _, p := range items {
			p.own = share == f.share
			saved = append(saved, p)
		}
	}
	return stored[0].Design, saved, nil
}

// skipUnreadable returns nil if err says that path is absent, or damaged. A damaged
// file is renamed.
func (f *caseFiles) skipUnreadable(path string, err error) error {
	if errors.Is(err, record.ErrDamaged) {
		f.notify(fmt.Sprintf("%v; it is set aside, and its work is done again", err))
		return renameDamaged(path)
	}
	return ignoreNotExist(err)
}

func renameDamaged(path string) error { return ignoreNotExist(os.Rename(path, path+".damaged")) }

func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (f *caseFiles) restart(cause error) error {
	f.notify(fmt.Sprintf("case %s restarts with the same seed: %v; its old files stay in %s", f.studyCase.Title(), cause, f.work.directory))
	err := renameDamaged(f.getPath(designType))
	for _, name := range f.work.names {
		err = errors.Join(err, renameDamaged(filepath.Join(f.work.directory, name)))
	}
	return err
}

func (f *caseFiles) saveDesign(design []byte) error {
	f.saved = true
	if err := os.MkdirAll(f.work.directory, 0o777); err != nil {
		return err
	}
	err := atomicfile.WriteNew(f.getPath(designType), record.Seal(designType, storedDesign{describeRelease(), design}))
	if errors.Is(err, fs.ErrExist) {
		return errOutrun
	}
	return err
}

func (f *caseFiles) saveProgress(p progress) error {
	f.saved = true
	return atomicfile.Write(f.getPath(f.share.label()), record.Seal(progressType, p))
}

// clear removes the resumable work of a case whose result is in the journal.
func (f *caseFiles) clear(j *journal) error {
	resumable, _ := f.partitionWork(f.studyCase)
	if resumable == nil && !f.saved {
		return nil
	}
	if err := j.sync(); err != nil {
		return err
	}
	paths := []string{f.getPath(f.share.label()), f.getPath(designType)}
	for _, work := range resumable {
		for _, name := range work.names {
			paths = append(paths, filepath.Join(work.directory, name))
		}
	}
	for _, path := range paths {
		_ = os.Remove(path) // a remaining file only takes space
	}
	return nil
}
