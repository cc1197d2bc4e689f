package render

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/lockstep-mcmc/lockstep/engine"
	"github.com/lockstep-mcmc/lockstep/engine/job"
)

// Sample draws a sample and streams it in one of [SampleFormats]. A sample that
// is stopped early is still well formed, and is marked unless it is raw. It is empty
// if it has no row. Text holds every bit of each value.
func Sample(ctx context.Context, w io.Writer, s *job.Sampler, format Format, progress func(engine.Progress)) (complete, empty bool, err error) {
	var head string
	encode, width := encodeRaw, len(s.Columns)
	switch format {
	case Table:
		head = fmt.Sprintf("# %s; seed %d\n", describeLaw(s.Law), s.Seed)
		if width > 1 {
			head += strings.Join(s.Columns, "\t") + "\n"
		}
		encode = delimited(width, '\t')
	case CSV:
		head, encode = strings.Join(s.Columns, ",")+"\n", delimited(width, ',')
	case JSON:
		description, err := json.Marshal(s)
		if err != nil {
			return false, false, err
		}
		head, encode = string(description[:len(description)-1])+`,"values":[`, jsonRows(width)
	case Raw:
	}

	if _, err := io.WriteString(w, head); err != nil {
		return false, false, err
	}
	rows := byteCounter{writer: w}
	switch complete, err = s.Write(ctx, &rows, encode, progress); {
	case err != nil:
	case format == JSON:
		_, err = fmt.Fprintf(w, "\n],\"complete\":%t}\n", complete)
	case format != Raw && !complete:
		_, err = fmt.Fprintln(w, "#", PartialMark)
	}
	return complete, rows.count == 0, err
}

type byteCounter struct {
	writer io.Writer
	count  int64
}

func (c *byteCounter) Write(data []byte) (int, error) {
	c.count += int64(len(data))
	return c.writer.Write(data)
}

func describeLaw(law job.Law) string {
	if law.A == nil {
		return fmt.Sprintf("Gamma with shape %s and rate %s", Number(law.Shape), Number(law.Rate))
	}
	return "Posterior of " + describeModel(law.X, law.B, law.A)
}

// encodeRaw returns the values' own memory where that is little-endian already.
func encodeRaw(buffer []byte, values []float64, _ int64) []byte {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
	}
	for _, value := range values {
		buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(value))
	}
	return buffer
}

func delimited(width int, separator byte) job.Encoder {
	return func(buffer []byte, values []float64, _ int64) []byte {
		for ; len(values) > 0; values = values[width:] {
			for _, value := range values[:width] {
				buffer = append(strconv.AppendFloat(buffer, value, 'g', -1, 64), separator)
			}
			buffer[len(buffer)-1] = '\n'
		}
		return buffer
	}
}

// jsonRows writes each row as a list, or as a number if there is one column.
func jsonRows(width int) job.Encoder {
	opening, closing := "\n", ""
	if width > 1 {
		opening, closing = "\n[", "]"
	}
	return func(buffer []byte, values []float64, row int64) []byte {
		for ; len(values) > 0; values, row = values[width:], row+1 {
			if row > 0 {
				buffer = append(buffer, ',')
			}
			buffer = append(buffer, opening...)
			for _, value := range values[:width] {
				if engine.Number(value).Known() {
					buffer = append(strconv.AppendFloat(buffer, value, 'g', -1, 64), ',')
				} else {
					buffer = append(buffer, "null,"...)
				}
			}
			buffer = append(buffer[:len(buffer)-1], closing...)
		}
		return buffer
	}
}
