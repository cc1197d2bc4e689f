package study

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/lockstep-mcmc/lockstep/engine/atomicfile"
	"github.com/lockstep-mcmc/lockstep/engine/study/internal/record"
)

const journalType = "journal"

// The kinds of a journal's records. Only a finished case is never run again.
const (
	finished = "result"
	stopped  = "partial" // at its time limit
	failed   = "failure"
	retried  = "retry" // cancels an earlier failure
)

// journal is a file to which one run appends the outcomes of its cases. No later
// run writes to it, so a torn record can only be its last.
type journal struct {
	path string

	mutex sync.Mutex
	file  *os.File // made by the first write
	dirty bool
	err   error // of a write; nothing may follow it
}

// newJournal names a journal so that names sort by time.
func newJournal(dir, suffix string) *journal {
	name := time.Now().UTC().Format("20060102T150405.000000Z") + "-" + rand.Text()[:8] + "." + suffix
	return &journal{path: filepath.Join(dir, journalDir, name)}
}

func (j *journal) add(kind, id string, body []byte) error {
	return j.write(record.Line(kind, append([]byte(id+" "), body...)))
}

func (j *journal) write(line []byte) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.file == nil && j.err == nil {
		j.file, j.err = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		atomicfile.SyncDirectory(filepath.Dir(j.path))
		line = append(record.Header(journalType), line...)
	}
	if j.err == nil {
		_, j.err = j.file.Write(line)
		j.dirty = true
	}
	return j.err
}

// sync puts all that was added on the disk.
func (j *journal) sync() error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.dirty {
		j.dirty, j.err = false, cmp.Or(j.err, j.file.Sync())
	}
	return j.err
}

func (j *journal) close() error {
	if j.file == nil {
		return j.err
	}
	return cmp.Or(j.sync(), j.file.Close())
}

// outcome locates the record that stands for a case.
type outcome struct {
	kind    string
	journal string
	offset  int64
	length  int
}

// outcomes indexes the journals by the IDs of their cases.
type outcomes struct {
	of     map[string]outcome
	shards int // the count of the latest run
	// partials holds each case's latest partial result, which a failure hides.
	partials map[string]outcome

	files map[string]*os.File
}

// readJournals indexes the journals whose names are wanted. A case's first result
// stands, or else its latest record.
func (d *directory) readJournals(wanted func(name string) bool) (*outcomes, error) {
	o := &outcomes{of: map[string]outcome{}, partials: map[string]outcome{}, shards: 1, files: map[string]*os.File{}}
	entries, err := os.ReadDir(filepath.Join(d.path, journalDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if shard, ok := shardOfFile(entry.Name()); ok {
			o.shards = shard.Count
		}
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || !wanted(entry.Name()) {
			continue
		}
		path := filepath.Join(d.path, journalDir, entry.Name())
		if err := o.index(path, d); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return o, nil
}

func everyJournal(string) bool { return true }

func (o *outcomes) index(path string, d *directory) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	for r, err := range record.Scan(file, journalType) {
		if err != nil {
			return err
		}
		switch r.Kind {
		case record.Torn:
			d.flaws = append(d.flaws, path+" ends in a torn record")
		case record.Damaged:
			d.flaws = append(d.flaws, fmt.Sprintf("%s has a damaged record before byte %d", path, r.Offset+1))
		case finished, stopped, failed, retried:
			id, body, _ := bytes.Cut(r.Body, []byte(" "))
			o.add(string(id), outcome{r.Kind, path, r.Offset + int64(len(r.Body)-len(body)), len(body)})
		}
	}
	return nil
}

// add applies the next record of a case.
func (o *outcomes) add(id string, next outcome) {
	if next.kind == stopped {
		o.partials[id] = next
	}
	partial, hasPartial := o.partials[id]
	switch {
	case o.of[id].kind == finished:
	case next.kind != retried:
		o.of[id] = next
	case hasPartial:
		o.of[id] = partial
	default:
		delete(o.of, id)
	}
}

// read returns the JSON of an outcome.
func (o *outcomes) read(at outcome) ([]byte, error) {
	const maxOpen = 200
	file := o.files[at.journal]
	if file == nil {
		if len(o.files) == maxOpen {
			o.close()
		}
		var err error
		if file, err = os.Open(at.journal); err != nil {
			return nil, err
		}
		o.files[at.journal] = file
	}
	body := make([]byte, at.length)
	_, err := file.ReadAt(body, at.offset)
	return body, err
}

func (o *outcomes) close() {
	for path, file := range o.files {
		_ = file.Close() // it was only read
		delete(o.files, path)
	}
}
