package study

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lockstep-mcmc/lockstep/engine/atomicfile"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/study/internal/record"
	"github.com/lockstep-mcmc/lockstep/engine/study/results"
)

// The names in a study's directory.
const (
	casesFile   = "cases.lockstep"
	journalDir  = "journal"
	progressDir = "progress"
	lockDir     = "locks"
	casesType   = "case"
)

// directory is a study's directory, as one reader or writer sees it.
type directory struct {
	path   string
	study  *Study
	locks  []lock
	notify func(string)
	flaws  []string // torn and damaged records

	savedWork map[string][]savedWork // by case ID
}

// storedCase is a record of casesFile.
type storedCase struct {
	*Case
	DirBytes []byte `json:"dir_bytes,omitempty"` // Dir, if it is not UTF-8 and so not a JSON string
}

// Open reads the study that is stored in dir.
func Open(dir string) (*Study, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, input.Errorf("%s is a file; it must be the study's directory", dir)
	}
	stored, err := record.Unseal[storedCase](filepath.Join(dir, casesFile), casesType)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noStudyError{input.Errorf("%s holds no study; begin one with: lockstep study run FILE --dir DIR", dir)}
	}
	if slices.ContainsFunc(stored, func(c storedCase) bool { return c.Case == nil || !isID(c.ID) }) {
		err = fmt.Errorf("%s: %w", filepath.Join(dir, casesFile), record.ErrDamaged)
	}
	if errors.Is(err, record.ErrDamaged) {
		return nil, fmt.Errorf("%w; running the study file again restores it", err)
	}
	cases := make([]Case, len(stored))
	for i, c := range stored {
		cases[i] = *c.Case
		cases[i].Dir = cmp.Or(string(c.DirBytes), c.Dir)
	}
	return &Study{cases}, err
}

type noStudyError struct{ error }

func (e noStudyError) Unwrap() error { return e.error }

func isID(text string) bool {
	return len(text) == idLength && strings.Trim(text, "0123456789abcdef") == ""
}

// enter locks dir for a writer, who is alone or else works beside other shards.
// If s is not nil, it becomes the directory's study.
func enter(ctx context.Context, dir string, s *Study, writer string, alone bool, o Options) (_ *directory, err error) {
	d := &directory{path: dir, study: s, notify: o.notify}
	if s == nil {
		d.study, err = Open(dir)
	} else {
		err = d.checkVacant()
	}
	if err != nil {
		return nil, err
	}
	for _, sub := range []string{lockDir, journalDir} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o777); err != nil {
			return nil, input.Errorf("dir is %q; it must be a directory that can be written (%v)", dir, err)
		}
	}
	hold := func(name string, mode lockMode, what string) error {
		held, err := acquire(ctx, filepath.Join(dir, lockDir, name), mode, o.Wait, what)
		if err == nil {
			d.locks = append(d.locks, held)
		}
		return err
	}
	if alone {
		err = hold("study", exclusive, dir)
	} else if err = hold("study", shared, dir); err == nil {
		err = hold(writer, exclusive, fmt.Sprintf("%s (%s)", dir, writer))
	}
	if err == nil && s != nil {
		err = d.adopt(o.AcceptChanges)
	}
	if err == nil {
		err = d.listProgress()
	}
	if err != nil {
		d.leave()
		return nil, err
	}
	return d, nil
}

func (d *directory) leave() {
	for _, held := range d.locks {
		held.release()
	}
}

// checkVacant refuses a directory in which a study would replace someone else's files.
func (d *directory) checkVacant() error {
	exists := func(name string) bool {
		_, err := os.Lstat(filepath.Join(d.path, name))
		return err == nil
	}
	for _, name := range []string{results.File, results.SummaryFile, results.CurvesFile} {
		info, err := os.Stat(filepath.Join(d.path, name))
		if hasContent := err == nil && info.Size() > 0; hasContent && !exists(casesFile) && !exists(filepath.Join(lockDir, "study")) {
			return input.Errorf("%s has a %s but holds no study; choose another directory", d.path, name)
		}
	}
	return nil
}

// adopt stores the study, unless it would leave out work without consent.
func (d *directory) adopt(acceptChanges bool) error {
	old, err := Open(d.path)
	_, absent := errors.AsType[noStudyError](err)
	switch {
	case absent:
	case errors.Is(err, record.ErrDamaged):
		d.notify(filepath.Join(d.path, casesFile) + " was damaged, and is written anew")
	case err != nil:
		return err
	case slices.EqualFunc(old.Cases, d.study.Cases, sameCase):
		return nil
	case !acceptChanges:
		if err := d.checkKept(old); err != nil {
			return err
		}
	}
	stored := make([]storedCase, len(d.study.Cases))
	for i := range stored {
		stored[i].Case = &d.study.Cases[i]
		if dir := stored[i].Dir; !utf8.ValidString(dir) {
			stored[i].DirBytes = []byte(dir)
		}
	}
	return atomicfile.Write(filepath.Join(d.path, casesFile), record.Seal(casesType, stored...))
}

func sameCase(a, b Case) bool {
	return a.ID == b.ID && a.Name == b.Name && a.Replicate == b.Replicate && a.Dir == b.Dir && a.Cost == b.Cost &&
		a.Divisible == b.Divisible && string(a.Options) == string(b.Options) &&
		slices.EqualFunc(a.Varied, b.Varied, func(a, b results.Field) bool { return a.Name == b.Name && a.String() == b.String() })
}

// checkKept refuses a study that lacks an old case on which work was done.
func (d *directory) checkKept(old *Study) error {
	kept := map[string]bool{}
	for _, c := range d.study.Cases {
		kept[c.ID] = true
	}
	gone := slices.DeleteFunc(old.distinct(), func(c *Case) bool { return kept[c.ID] })
	if len(gone) == 0 {
		return nil
	}
	stored := &directory{path: d.path}
	outcomes, err := stored.readState()
	if err != nil {
		return err
	}
	gone = slices.DeleteFunc(gone, func(c *Case) bool { return outcomes.of[c.ID].kind != finished && stored.savedWork[c.ID] == nil })
	if len(gone) == 0 {
		return nil
	}
	return input.Errorf("%s holds work on cases that the study file has changed or removed (%d, such as %s); choose another directory, "+
		"or give --accept-changes, which leaves them out of the results but keeps their work stored", d.path, len(gone), gone[0].Title())
}

// fingerprint is the same for studies whose cases go to the same shards.
func (s *Study) fingerprint() string {
	hash := sha256.New()
	for _, c := range s.Cases {
		_, _ = fmt.Fprintln(hash, c.ID, c.Cost, c.Divisible) // a hash takes all it is given
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
}
