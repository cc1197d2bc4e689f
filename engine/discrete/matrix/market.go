package matrix

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// marketParser reads the Matrix Market exchange format (Boisvert, Pozo and Remington 1996).
type marketParser struct {
	hasBanner                 bool
	dense, pattern, symmetric bool

	stateCount, declaredCount, parsedCount int

	next               Entry     // the position of a dense matrix's next value
	chunks             [][]Entry // of bounded size, so that growing never copies them all
	entryCount         int       // nonzero entries, counting mirrored ones
	hasLower, hasUpper bool
}

func readMarket(source *recordReader) (rawMatrix, error) {
	var p marketParser
	var words []string
	for lines, lineNumber := bufio.NewReader(source), 1; ; lineNumber++ {
		line, err := lines.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return rawMatrix{}, err
		}
		if line == "" {
			return p.finishMatrix()
		}
		words = slices.AppendSeq(words[:0], strings.FieldsSeq(line))
		switch {
		case len(words) == 0, p.hasBanner && words[0][0] == '%':
			continue
		case !p.hasBanner:
			err = p.parseBanner(line)
		case p.stateCount == 0:
			err = p.parseSizes(words)
		default:
			err = p.parseEntry(words)
		}
		if err != nil {
			return rawMatrix{}, input.Errorf("line %d is %.80q; %v", lineNumber, strings.TrimSpace(line), err)
		}
		source.endRecord()
	}
}

func (p *marketParser) parseBanner(line string) error {
	words := strings.Fields(strings.ToLower(strings.TrimLeft(strings.TrimSpace(line), "%")))
	if len(words) != 5 || words[0] != "matrixmarket" || words[1] != "matrix" ||
		!slices.Contains([]string{"coordinate", "array"}, words[2]) ||
		!slices.Contains([]string{"real", "double", "integer", "unsigned-integer", "pattern"}, words[3]) ||
		!slices.Contains([]string{"general", "symmetric"}, words[4]) || words[2] == "array" && words[3] == "pattern" {
		return input.Errorf("the first line must be %q, with array, integer, unsigned-integer, pattern or symmetric as alternatives",
			"%%MatrixMarket matrix coordinate real general")
	}
	p.hasBanner, p.dense, p.pattern, p.symmetric = true, words[2] == "array", words[3] == "pattern", words[4] == "symmetric"
	return nil
}

func (p *marketParser) parseSizes(words []string) error {
	if p.dense && len(words) != 2 || !p.dense && len(words) != 3 {
		return input.Errorf("it must give the rows, the columns and, in coordinate format, the number of entries")
	}
	var sizes [3]int
	for i, word := range words {
		var ok bool
		if sizes[i], ok = parseIndex(word); !ok {
			return input.Errorf("sizes must be whole numbers")
		}
	}
	if sizes[0] != sizes[1] {
		return input.Errorf("the matrix must be square")
	}
	p.stateCount, p.declaredCount = sizes[0], sizes[2]
	if !p.dense {
		return cmp.Or(input.Between("the number of states", p.stateCount, 1, MaxStates), checkEntryCount(p.declaredCount))
	}
	if p.declaredCount = p.stateCount * p.stateCount; p.symmetric {
		p.declaredCount = p.stateCount * (p.stateCount + 1) / 2
	}
	return input.Between("the number of states in array format", p.stateCount, 1, maxDenseStates)
}

func (p *marketParser) parseEntry(words []string) error {
	if p.parsedCount++; p.parsedCount > p.declaredCount {
		return input.Errorf("the line of sizes declares only %d entries", p.declaredCount)
	}
	e, err := p.parsePosition(words)
	if err != nil {
		return err
	}
	if e.Chance = 1; !p.pattern {
		var ok bool
		if e.Chance, ok = parseNumber(words[len(words)-1]); !ok {
			return input.Errorf("its probability is not a number")
		}
	}
	if e.Chance == 0 {
		return nil
	}
	const chunkSize = 1 << 16
	if len(p.chunks) == 0 || len(p.chunks[len(p.chunks)-1]) == chunkSize {
		p.chunks = append(p.chunks, make([]Entry, 0, min(chunkSize, p.declaredCount)))
	}
	p.chunks[len(p.chunks)-1] = append(p.chunks[len(p.chunks)-1], e)
	p.hasLower, p.hasUpper = p.hasLower || e.From > e.To, p.hasUpper || e.From < e.To
	if p.entryCount++; p.symmetric && e.From != e.To {
		p.entryCount++
	}
	return checkEntryCount(p.entryCount)
}

func (p *marketParser) parsePosition(words []string) (Entry, error) {
	switch {
	case p.dense && len(words) != 1:
		return Entry{}, input.Errorf("it must hold one probability")
	case p.dense: // column by column
		e := p.next
		if p.next.From++; int(p.next.From) == p.stateCount {
			p.next.From, p.next.To = 0, p.next.To+1
			if p.symmetric {
				p.next.From = p.next.To
			}
		}
		return e, nil
	case p.pattern && len(words) != 2:
		return Entry{}, input.Errorf("in a pattern it must hold a row and a column")
	case !p.pattern && len(words) != 3:
		return Entry{}, input.Errorf("it must hold a row, a column and a probability")
	}
	from, fromOK := parseIndex(words[0])
	to, toOK := parseIndex(words[1])
	if !fromOK || !toOK || min(from, to) < 1 || max(from, to) > p.stateCount {
		return Entry{}, input.Errorf("rows and columns are numbered from 1 to %d", p.stateCount)
	}
	return Entry{From: int32(from - 1), To: int32(to - 1)}, nil
}

func (p *marketParser) finishMatrix() (rawMatrix, error) {
	if p.parsedCount != p.declaredCount {
		return rawMatrix{}, input.Errorf("the line of sizes declares %d entries, but there are %d", p.declaredCount, p.parsedCount)
	}
	if p.symmetric && p.hasLower && p.hasUpper {
		if err := p.checkMirrorImages(); err != nil {
			return rawMatrix{}, err
		}
	}
	return rawMatrix{stateCount: p.stateCount, entries: p.yieldEntries, dense: p.dense}, nil
}

// checkMirrorImages rejects a symmetric file that has both (i, j) and (j, i),
// since each would be counted twice.
func (p *marketParser) checkMirrorImages() error {
	var lower []int64
	for _, chunk := range p.chunks {
		for _, e := range chunk {
			if e.From > e.To {
				lower = append(lower, int64(e.From)<<32|int64(e.To))
			}
		}
	}
	slices.Sort(lower)
	for _, chunk := range p.chunks {
		for _, e := range chunk {
			if _, found := slices.BinarySearch(lower, int64(e.To)<<32|int64(e.From)); found {
				return input.Errorf("the file is declared symmetric, but has both triangles: entries (%d, %d) and (%[2]d, %[1]d); keep one triangle, or declare it general", e.From+1, e.To+1)
			}
		}
	}
	return nil
}

func (p *marketParser) yieldEntries(yield func(Entry) bool) {
	for _, chunk := range p.chunks {
		for _, e := range chunk {
			if !yield(e) || p.symmetric && e.From != e.To && !yield(Entry{e.To, e.From, e.Chance}) {
				return
			}
		}
	}
}
