package matrix

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

const (
	// MaxBytes is the size of the largest text that [Read] accepts, after decompression.
	MaxBytes = 1 << 30
	// maxRecordBytes limits one row or entry, with the comments and blank lines before it.
	maxRecordBytes = 8 << 20
	// maxDenseStates limits the formats that have a cell for each pair of states.
	maxDenseStates = 1 << 15
	// sampleBytes is the length of the prefix that determines the format.
	sampleBytes = 1 << 20
)

var (
	errTooLarge = input.Errorf("the matrix exceeds the limit of %d bytes (1 GiB); a sparse one is smaller in Matrix Market format", MaxBytes)

	marketPrefix = regexp.MustCompile(`(?i)^\s*%+\s*matrixmarket`)
	listPrefix   = regexp.MustCompile(`^\s*([\w.]+\()?\[\s*\[`)
)

// Read reads a matrix in Matrix Market format, as a list of rows, or as a table
// with or without labels. The text is UTF-8, or UTF-16 with a byte-order mark, and
// may be gzipped. Every fault of the contents is an [input.Error].
func Read(r io.Reader) (*Matrix, error) { return Options{}.Read(r) }

// Read is the function [Read] with options.
func (o Options) Read(r io.Reader) (*Matrix, error) {
	if r == nil {
		return nil, input.Errorf("the matrix is missing")
	}
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > MaxBytes {
			return nil, errTooLarge
		}
	}
	raw, err := o.decodeFile(bufio.NewReader(r))
	if err != nil {
		return nil, err
	}
	return o.buildMatrix(raw)
}

func (o Options) decodeFile(file *bufio.Reader) (rawMatrix, error) {
	var r io.Reader = file
	if magic, _ := file.Peek(2); string(magic) == "\x1f\x8b" { // a read error recurs below
		decompressor, err := gzip.NewReader(file)
		if err != nil {
			return rawMatrix{}, newGzipError(err)
		}
		r = gzipReader{decompressor}
	}
	text := &textReader{source: transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))}
	sample, err := io.ReadAll(io.LimitReader(text, sampleBytes))
	if err != nil {
		return rawMatrix{}, err
	}
	records := &recordReader{source: io.MultiReader(bytes.NewReader(sample), text)}
	switch {
	case marketPrefix.Match(sample):
		return readMarket(records)
	case listPrefix.Match(sample):
		return readList(records, nil, nil)
	}
	return readTable(records, string(sample), o.Normalize)
}

// gzipReader reports corrupt data as an [input.Error].
type gzipReader struct{ source io.Reader }

func (r gzipReader) Read(buffer []byte) (int, error) {
	n, err := r.source.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		err = newGzipError(err)
	}
	return n, err
}

func newGzipError(err error) error { return input.Errorf("the gzip data cannot be read: %v", err) }

// textReader enforces [MaxBytes], rejects binary data, and converts CR and CRLF to LF.
type textReader struct {
	source    io.Reader
	byteCount int
	afterCR   bool
}

func (r *textReader) Read(buffer []byte) (int, error) {
	n, err := r.source.Read(buffer)
	if r.byteCount += n; r.byteCount > MaxBytes {
		return 0, errTooLarge
	}
	if bytes.IndexByte(buffer[:n], 0) >= 0 {
		return 0, input.Errorf("the matrix is not text: it has a NUL byte; save it as CSV in UTF-8, or in Matrix Market format")
	}
	if !r.afterCR && bytes.IndexByte(buffer[:n], '\r') < 0 {
		return n, err
	}
	converted := buffer[:0]
	for _, b := range buffer[:n] {
		if b == '\r' {
			converted = append(converted, '\n')
		} else if b != '\n' || !r.afterCR {
			converted = append(converted, b)
		}
		r.afterCR = b == '\r'
	}
	return len(converted), err
}

// recordReader bounds the bytes that a parser can buffer or skip between two
// calls of endRecord.
type recordReader struct {
	source       io.Reader
	pendingBytes int
	expandTabs   bool // convert each tab to a space
}

func (r *recordReader) Read(buffer []byte) (int, error) {
	if r.pendingBytes > maxRecordBytes {
		return 0, input.Errorf("a row, with the comments and blank lines before it, exceeds the limit of %d bytes (8 MiB)", maxRecordBytes)
	}
	n, err := r.source.Read(buffer)
	r.pendingBytes += n
	if r.expandTabs {
		for i, b := range buffer[:n] {
			if b == '\t' {
				buffer[i] = ' '
			}
		}
	}
	return n, err
}

func (r *recordReader) endRecord() { r.pendingBytes = 0 }
