// Package render writes results and samples as tables, JSON, CSV or raw floats.
package render

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/job"
)

// Format is a form of output.
type Format string

// The values of [Format].
const (
	Table Format = "table"
	JSON  Format = "json"
	CSV   Format = "csv"
	Raw   Format = "raw" // little-endian float64
)

// PartialMark labels a partial output in a table, a sample or a plot.
const PartialMark = "Incomplete: the run was stopped early."

// ShowsSeed reports whether the format has a place for the seed.
func (f Format) ShowsSeed() bool { return f == Table || f == JSON }

// Formats are those that a command offers.
type Formats []Format

// The formats of [Result] and of [Sample].
var (
	ResultFormats = Formats{Table, JSON, CSV}
	SampleFormats = Formats{Table, JSON, CSV, Raw}
)

func (f Formats) String() string {
	var names []string
	for _, format := range f[:len(f)-1] {
		names = append(names, string(format))
	}
	return strings.Join(names, ", ") + " or " + string(f[len(f)-1])
}

// Choose returns the named format. Without a name it is the one that the path's
// extension names, or else a table.
func (f Formats) Choose(name, path string) (Format, error) {
	extension := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")))
	switch {
	case slices.Contains(f, Format(name)):
		return Format(name), nil
	case name != "":
		return "", input.Errorf("format is %q; it must be %v", name, f)
	case slices.Contains(f, extension):
		return extension, nil
	default:
		return Table, nil
	}
}

// Result writes a result in one of [ResultFormats].
func Result(w io.Writer, result job.Result, format Format) error {
	switch format {
	case JSON:
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	case CSV:
		return writeCSV(w, reflect.ValueOf(result).Elem().FieldByName("Curve"), result.Completed())
	default:
		p := page{bufio.NewWriter(w)}
		switch result := result.(type) {
		case *job.TVResult:
			p.tv(result)
		case *job.ExactResult:
			p.exact(result)
		case *job.BoundResult:
			p.bound(result)
		case *job.DiscreteResult:
			p.meeting(result)
		case *job.ExactDiscreteResult:
			p.exactDiscrete(result)
		case *job.CoupleResult:
			p.couple(result)
		default:
			return fmt.Errorf("no table for %T", result)
		}
		return p.Flush()
	}
}

// Paths writes the paths of the paper's construction as CSV.
func Paths(w io.Writer, result *job.CoupleResult) error {
	return writeCSV(w, reflect.ValueOf(result.Paths), result.Completed())
}

// writeCSV writes a slice of structs with the names and values of their JSON
// form, so that the two cannot drift apart. Null is an empty cell.
func writeCSV(w io.Writer, rows reflect.Value, complete bool) error {
	var header []string
	for field := range rows.Type().Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		header = append(header, name)
	}
	records := [][]string{header}
	for _, row := range rows.Seq2() {
		record := make([]string, len(header))
		for i := range record {
			cell, err := json.Marshal(row.Field(i).Interface())
			if err != nil {
				return err
			}
			if string(cell) != "null" {
				record[i] = strings.Trim(string(cell), `"`)
			}
		}
		records = append(records, record)
	}
	return WriteRecords(w, records, complete)
}

// WriteRecords writes a header and rows as CSV. The output of a run that is not
// complete has a last column "complete", which is false.
func WriteRecords(w io.Writer, records [][]string, complete bool) error {
	if !complete {
		records = slices.Clone(records)
		for i, record := range records {
			records[i] = slices.Concat(record, []string{"false"})
		}
		records[0][len(records[0])-1] = "complete"
	}
	return csv.NewWriter(w).WriteAll(records)
}
