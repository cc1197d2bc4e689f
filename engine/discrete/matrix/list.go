package matrix

import (
	"bufio"
	"encoding/csv"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

const listForm = "it must be a list of rows such as [[0.9,0.1],[0.5,0.5]]"

// ParseRows reads a matrix that is given inline, in one of three forms:
//
//	[[0.9, 0.1], [1/2, 50%]]
//	{"index": ["a", "b"], "columns": ["b", "a"], "data": [[0.1, 0.9], [0.5, 0.5]]}
//	%%MatrixMarket matrix coordinate real general …
//
// In the JSON object, index labels the rows, either list of labels may be omitted,
// and data may also be a string that holds a list of rows.
func (o Options) ParseRows(text string) (*Matrix, error) {
	var raw rawMatrix
	var err error
	switch source := (&recordReader{source: strings.NewReader(text)}); {
	case listPrefix.MatchString(text):
		raw, err = readList(source, nil, nil)
	case marketPrefix.MatchString(text):
		raw, err = readMarket(source)
	case strings.HasPrefix(text, "{"):
		raw, err = parseLabelledList(text)
	default:
		err = input.Errorf("rows is %.60q; %s", text, listForm)
	}
	if err != nil {
		return nil, err
	}
	return o.buildMatrix(raw)
}

// jsonText is the contents of a JSON string, or the source text of another value.
type jsonText string

func (t *jsonText) UnmarshalJSON(text []byte) error {
	if jsontext.Value(text).Kind() == '"' {
		return json.Unmarshal(text, (*string)(t))
	}
	*t = jsonText(text)
	return nil
}

func parseLabelledList(text string) (rawMatrix, error) {
	var object struct {
		Index   []jsonText `json:"index"`
		Columns []jsonText `json:"columns"`
		Data    jsonText   `json:"data"`
	}
	if json.Unmarshal([]byte(text), &object, json.RejectUnknownMembers(true)) != nil || !listPrefix.MatchString(string(object.Data)) {
		return rawMatrix{}, input.Errorf("rows is %.60q; %s, or a JSON object with that list as data and the labels as index and columns", text, listForm)
	}
	convertLabels := func(texts []jsonText) (labels []string) {
		for _, label := range texts {
			labels = append(labels, strings.TrimSpace(string(label)))
		}
		return labels
	}
	return readList(&recordReader{source: strings.NewReader(string(object.Data))}, convertLabels(object.Index), convertLabels(object.Columns))
}

var (
	rowSeparator = regexp.MustCompile(`^\s*,?\s*\[`)
	listSuffix   = regexp.MustCompile(`^\s*,?\s*\]\s*(,\s*dtype=\w+)?\)?;?\s*$`)
)

// readList reads text that starts with [listPrefix], as JSON, Python and NumPy print it.
func readList(source *recordReader, rowLabels, columnLabels []string) (rawMatrix, error) {
	reader := bufio.NewReader(source)
	if _, err := reader.ReadString('['); err != nil {
		return rawMatrix{}, err
	}
	var rows recordList
	for {
		text, err := reader.ReadString(']')
		if err != nil && !errors.Is(err, io.EOF) {
			return rawMatrix{}, err
		}
		separator := rowSeparator.FindString(text)
		if separator == "" || err != nil {
			rest, err := io.ReadAll(reader)
			if err != nil {
				return rawMatrix{}, err
			}
			if text += string(rest); !listSuffix.MatchString(text) {
				return rawMatrix{}, input.Errorf("the matrix has %.40q after %d rows; %s", text, len(rows.records), listForm)
			}
			break
		}
		source.endRecord()
		cells := splitListRow(text[len(separator) : len(text)-1])
		if err := rows.appendRecord(len(rows.records)+1, cells); err != nil {
			return rawMatrix{}, err
		}
	}
	return rows.convertList(rowLabels, columnLabels)
}

// splitListRow splits at commas, or without any at white space. JSON's null is 0.
func splitListRow(text string) []string {
	cells := strings.Fields(text)
	if strings.Contains(text, ",") {
		reader := csv.NewReader(strings.NewReader(strings.TrimSuffix(strings.Join(cells, " "), ",")))
		reader.TrimLeadingSpace, reader.LazyQuotes = true, true
		cells, _ = reader.Read() // with lazy quotes, only an empty row fails
	}
	for i, cell := range cells {
		if cells[i] = strings.Trim(cell, ` "'`); cells[i] == "null" || cells[i] == "" {
			cells[i] = "0"
		}
	}
	return cells
}

func (l *recordList) convertList(rowLabels, columnLabels []string) (rawMatrix, error) {
	rowCount := len(l.records)
	if rowLabels != nil && len(rowLabels) != rowCount {
		return rawMatrix{}, input.Errorf("there are %d row labels for %d rows", len(rowLabels), rowCount)
	}
	pairing, err := pairLabels(rowLabels, columnLabels)
	if err != nil {
		return rawMatrix{}, err
	}
	for row, r := range l.records {
		if text := r.findText(0); text != "" {
			return rawMatrix{}, input.Errorf("row %d has %.40q; %s", row+1, text, numberForms)
		}
		if r.width != rowCount {
			return rawMatrix{}, newRowLengthError(row, r.width, rowCount)
		}
	}
	if columnLabels != nil && len(columnLabels) != rowCount {
		return rawMatrix{}, input.Errorf("there are %d column labels for %d columns", len(columnLabels), rowCount)
	}
	return convertRecords(l.records, 0, pairing), nil
}
