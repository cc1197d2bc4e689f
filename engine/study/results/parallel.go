package results

import (
	"bytes"
	"cmp"
	"io"

	"github.com/lockstep-mcmc/lockstep/engine/internal/workers"
)

// part is one thread's run of lines, and what it has made of them.
type part[T any] struct {
	*parser
	first int // the number of its first line
	text  []byte
	state T
	err   error
}

// inParallel deals out runs of lines to threads, each of which adds its records to
// a state of its own. After each round, use takes the states in the lines' order.
func inParallel[T any](r io.Reader, threads int, add func(*T, *Record), use func(*T) error) error {
	const partSize, maxThreads = 1 << 20, 32
	parts := make([]part[T], min(max(threads, 1), maxThreads))
	lines, number := linesOf(r), 1
	for more := true; more; {
		for i := range parts {
			p := &parts[i]
			for p.first, p.text = number, p.text[:0]; more && len(p.text) < partSize; number++ {
				if more = lines.Scan(); more {
					p.text = append(append(p.text, lines.Bytes()...), '\n')
				}
			}
		}
		workers.Share(len(parts), func(i int) { parts[i].err = parts[i].read(add) })
		for i := range parts {
			if err := cmp.Or(lines.Err(), parts[i].err, use(&parts[i].state)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *part[T]) read(add func(*T, *Record)) error {
	if p.parser == nil {
		p.parser = newParser(bestScanner())
	}
	number := p.first
	for text := range bytes.Lines(p.text) {
		record, err := p.line(number, text)
		if err != nil {
			return err
		}
		if number++; record != nil {
			record.NormalizeRates()
			add(&p.state, record)
		}
	}
	return nil
}
