package results

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"
)

// The names of the tables beside [File].
const (
	SummaryFile = "results.csv"
	CurvesFile  = "curves.csv"
)

// columns numbers names in the order in which they are first seen.
type columns struct {
	names  []string
	number map[string]int
}

func (c *columns) add(names ...string) {
	if c.number == nil {
		c.number = map[string]int{}
	}
	for _, name := range names {
		if _, ok := c.number[name]; !ok {
			c.number[name], c.names = len(c.names), append(c.names, name)
		}
	}
}

// appendCells appends a cell for each column, each after a comma.
func (c *columns) appendCells(out []byte, fields Fields) []byte {
	cells := slices.Repeat([]Value{Text("")}, len(c.names))
	for _, field := range fields {
		cells[c.number[field.Name]] = field.Value
	}
	for _, cell := range cells {
		out = appendCell(append(out, ','), cell)
	}
	return out
}

// appendCell writes a cell as in RFC 4180. A text that a spreadsheet would take
// for a formula gets an apostrophe in front.
func appendCell(out []byte, v Value) []byte {
	if v.IsNumber() {
		return appendNumber(out, v.Number)
	}
	text := v.Text
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@\t\r\n") == 0 {
		text = "'" + text
	}
	if strings.ContainsAny(text, "\",;\t\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return append(out, text...)
}

// layout is the columns of both tables.
type layout struct {
	varied, fields, curve columns
	hasPartial            bool // the curves then end in the column "complete"
}

func (l *layout) addRecord(record *Record) {
	for _, field := range record.Case.Varied {
		l.varied.add(field.Name)
	}
	for _, field := range record.Fields {
		l.fields.add(field.Name)
	}
	l.curve.add(record.Curve.Names...)
	l.hasPartial = l.hasPartial || record.IsPartial()
}

// tables is the text of some rows of both tables.
type tables struct{ summary, curves []byte }

func (l *layout) appendRecord(text *tables, record *Record) {
	c := record.Case
	start := appendCell(append(appendCell(nil, Text(c.ID)), ','), Text(c.Name))
	start = strconv.AppendInt(append(appendCell(append(start, ','), Text(c.Command)), ','), int64(c.Replicate), 10)
	start = l.varied.appendCells(start, c.Varied)

	text.summary = appendCell(append(append(text.summary, start...), ','), Text(c.Failure))
	text.summary = append(l.fields.appendCells(text.summary, record.Fields), '\n')
	end := "\n"
	if l.hasPartial {
		end = "," + strconv.FormatBool(!record.IsPartial()) + end
	}
	text.curves = appendRows(text.curves, start, end, l.curve, &record.Curve)
}

// WriteCSV turns a results.jsonl into two tidy tables: a summary with a row for
// each case, and the curves with a row for each case and step. Both begin with the
// case and its varied parameters. It reads the results twice, in constant memory.
func WriteCSV(summary, curves io.Writer, results io.ReadSeeker, threads int) error {
	var all layout
	err := inParallel(results, threads, (*layout).addRecord, func(part *layout) error {
		all.varied.add(part.varied.names...)
		all.fields.add(part.fields.names...)
		all.curve.add(part.curve.names...)
		all.hasPartial = all.hasPartial || part.hasPartial
		*part = layout{}
		return nil
	})
	if err != nil {
		return err
	}
	write := func(text *tables) error {
		_, summaryErr := summary.Write(text.summary)
		_, curvesErr := curves.Write(text.curves)
		*text = tables{text.summary[:0], text.curves[:0]}
		return cmp.Or(summaryErr, curvesErr)
	}
	curveNames := all.curve.names
	if all.hasPartial {
		curveNames = slices.Concat(curveNames, []string{"complete"})
	}
	_, err = results.Seek(0, io.SeekStart)
	err = cmp.Or(err, write(&tables{header(all.varied, append([]string{"failure"}, all.fields.names...)), header(all.varied, curveNames)}))
	if err != nil {
		return err
	}
	return inParallel(results, threads, all.appendRecord, write)
}

// header keeps the names distinct, by a prefix for a varied parameter that has a
// figure's name and for a figure that has the name of one of the case's columns.
func header(varied columns, figures []string) []byte {
	own := []string{"id", "name", "command", "replicate"}
	prefixed := func(prefix string, names, taken []string) []string {
		names = slices.Clone(names)
		for i, name := range names {
			if slices.Contains(taken, name) {
				names[i] = prefix + name
			}
		}
		return names
	}
	var cells [][]byte
	for _, name := range slices.Concat(own, prefixed("varied.", varied.names, figures), prefixed("result.", figures, own)) {
		cells = append(cells, appendCell(nil, Text(name)))
	}
	return append(bytes.Join(cells, []byte(",")), '\n')
}

func appendRows(out, start []byte, end string, all columns, t *Table) []byte {
	placed := make([][]Value, len(all.names))
	for i, name := range t.Names {
		placed[all.number[name]] = t.Columns[i]
	}
	for row := range t.Rows {
		out = append(out, start...)
		for _, column := range placed {
			if out = append(out, ','); column != nil {
				out = appendCell(out, column[row])
			}
		}
		out = append(out, end...)
	}
	return out
}
