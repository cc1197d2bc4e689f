package matrix

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// labelPairing assigns the columns of a labelled matrix to its states, which are its rows.
type labelPairing struct {
	names, rowLabels []string // as in Matrix
	columnStates     []int32  // nil if columns pair with rows by position
}

// pairLabels is the rule for every source of labels. Columns pair with rows by
// name. They pair by position only if one side is nil or has a tool's default labels.
func pairLabels(rows, columns []string) (labelPairing, error) {
	for _, labels := range [][]string{rows, columns} {
		if err := checkDistinct(labels); err != nil {
			return labelPairing{}, err
		}
	}
	if rows == nil {
		return labelPairing{names: columns}, nil
	}
	if columns == nil {
		return labelPairing{names: rows}, nil
	}
	if states := matchByName(rows, columns); states != nil {
		return labelPairing{names: rows, columnStates: states}, nil
	}

	rowNumbers, columnNumbers := mapLabels(rows, stripDefaultPrefix), mapLabels(columns, stripDefaultPrefix)
	// A sequence of plain numbers may be the states' own labels, so it counts as a
	// default only if the other side has none of them.
	isDisjoint := len(findUnpaired(rows, rowNumbers, columnNumbers)) == len(rows)
	isDefault := func(labels, numbers []string) bool { return isSequence(numbers) && (isDisjoint || isText(labels[0])) }
	rowsAreDefault, columnsAreDefault := isDefault(rows, rowNumbers), isDefault(columns, columnNumbers)
	states := matchKeys(rowNumbers, columnNumbers)
	switch {
	case states != nil && !slices.IsSorted(states) && (rowsAreDefault || columnsAreDefault):
		return labelPairing{}, input.Errorf("rows %s and columns %s pair differently by number and by position; give the rows and columns the same labels",
			formatLabels(rows), formatLabels(columns))
	case states != nil:
		return labelPairing{names: rows, columnStates: states}, nil
	case len(rows) == len(columns) && columnsAreDefault:
		return labelPairing{names: rows}, nil
	case len(rows) == len(columns) && rowsAreDefault:
		return labelPairing{names: columns, rowLabels: rows}, nil
	}
	return labelPairing{}, newPairingError(rows, columns)
}

// matchByName returns the row of each column under the strictest comparison that
// pairs all labels one to one, or nil.
func matchByName(rows, columns []string) []int32 {
	if states := matchKeys(rows, columns); states != nil {
		return states
	}
	rowKeys, columnKeys := mapLabels(rows, foldLabel), mapLabels(columns, foldLabel)
	if states := matchKeys(rowKeys, columnKeys); states != nil {
		return states
	}
	if states := matchKeys(mapLabels(rows, mangleLabel), columnKeys); states != nil {
		return states
	}
	return matchKeys(rowKeys, mapLabels(columns, mangleLabel))
}

// matchKeys returns the row of each column, or nil unless the keys pair one to one.
func matchKeys(rows, columns []string) []int32 {
	if len(rows) != len(columns) {
		return nil
	}
	unpairedRows := make(map[string]int32, len(rows))
	for row, key := range rows {
		unpairedRows[key] = int32(row)
	}
	states := make([]int32, len(columns))
	for column, key := range columns {
		row, found := unpairedRows[key]
		if !found {
			return nil
		}
		states[column] = row
		delete(unpairedRows, key)
	}
	return states
}

// findLabel returns the index of a label, or else of the only one that folds to the same key.
func findLabel(labels []string, label string) (index int, found bool) {
	if index = slices.Index(labels, label); index >= 0 {
		return index, true
	}
	keys, key := mapLabels(labels, foldLabel), foldLabel(label)
	index = slices.Index(keys, key)
	return index, index >= 0 && !slices.Contains(keys[index+1:], key)
}

// listStateNumbers returns the number that may stand for each name: its position
// from 1 if no name has a digit, and otherwise the number in a generated label.
func listStateNumbers(names []string, stateCount int) []string {
	if slices.ContainsFunc(names, func(name string) bool { return strings.ContainsFunc(name, unicode.IsDigit) }) {
		return mapLabels(names, stripDefaultPrefix)
	}
	numbers := make([]string, stateCount)
	for state := range numbers {
		numbers[state] = strconv.Itoa(state + 1)
	}
	return numbers
}

func mapLabels(labels []string, convert func(string) string) []string {
	converted := make([]string, len(labels))
	for i, label := range labels {
		converted[i] = convert(label)
	}
	return converted
}

// foldLabel returns a key that ignores case, Unicode composition and a number's notation.
func foldLabel(label string) string {
	// Longer integers, such as identifiers, would lose digits.
	if value, ok := parseNumber(label); ok && label != "" && math.Abs(value) < 1<<53 {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return norm.NFC.String(cases.Fold().String(strings.Join(strings.Fields(label), " ")))
}

var validRPrefix = regexp.MustCompile(`^(\pL|\.($|\D))`)

// mangleLabel returns the key of a label after R's make.names, which read.csv and
// data.frame apply to column names: "Stage 1" becomes Stage.1, and -1 becomes X.1.
func mangleLabel(label string) string {
	if !validRPrefix.MatchString(label) {
		label = "X" + label
	}
	return foldLabel(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '_' {
			return r
		}
		return '.'
	}, label))
}

// defaultLabel matches the labels that R, pandas, Polars, Julia, MATLAB and
// spreadsheets generate: V1, X1, [,1], [1,], ...1, Var1, Column1, column_0, Unnamed: 0.
var defaultLabel = regexp.MustCompile(`(?i)^(?:v|x|var|col|column|row|unnamed:|\.\.\.|\[,?)[ _]?(\d+(?:\.\d+)?)(?:,?\])?$`)

// stripDefaultPrefix returns the key of the number in a generated label, or of any other label.
func stripDefaultPrefix(label string) string {
	return foldLabel(defaultLabel.ReplaceAllString(label, "$1"))
}

// isSequence reports whether labels are the numbers 0, 1, … or 1, 2, ….
func isSequence(labels []string) bool {
	first, _ := parseNumber(labels[0])
	for i, label := range labels {
		if value, ok := parseNumber(label); !ok || label == "" || value != first+float64(i) {
			return false
		}
	}
	return first == 0 || first == 1
}

func checkDistinct(labels []string) error {
	seen := make(map[string]bool, len(labels))
	for _, label := range labels {
		if seen[label] {
			return input.Errorf("two states are named %.40q; names must differ", label)
		}
		seen[label] = true
	}
	return nil
}

// findUnpaired returns the labels whose keys are not among otherKeys. Each of those pairs once.
func findUnpaired(labels, keys, otherKeys []string) (unpaired []string) {
	counts := make(map[string]int, len(otherKeys))
	for _, key := range otherKeys {
		counts[key]++
	}
	for i, key := range keys {
		if counts[key]--; counts[key] < 0 {
			unpaired = append(unpaired, labels[i])
		}
	}
	return unpaired
}

func newPairingError(rows, columns []string) error {
	rowKeys, columnKeys := mapLabels(rows, stripDefaultPrefix), mapLabels(columns, stripDefaultPrefix)
	var causes []string
	describe := func(side, otherSide string, labels []string) {
		if len(labels) == 1 {
			causes = append(causes, fmt.Sprintf("%s %s has no %s", side, formatLabels(labels), otherSide))
		} else if len(labels) > 1 {
			causes = append(causes, fmt.Sprintf("%ss %s have no %ss", side, formatLabels(labels), otherSide))
		}
	}
	describe("column", "row", findUnpaired(columns, columnKeys, rowKeys))
	describe("row", "column", findUnpaired(rows, rowKeys, columnKeys))
	if causes == nil {
		causes = []string{"some labels differ only in case or notation, so their pairing is ambiguous"}
	}
	return input.Errorf("%s; every state needs a row and a column with the same label", strings.Join(causes, ", and "))
}

func formatLabels(labels []string) string {
	const maxShown = 8
	text := strings.Join(mapLabels(labels[:min(len(labels), maxShown)], func(label string) string { return fmt.Sprintf("%.40q", label) }), ", ")
	if len(labels) > maxShown {
		text += fmt.Sprintf(" and %d more", len(labels)-maxShown)
	}
	return text
}
