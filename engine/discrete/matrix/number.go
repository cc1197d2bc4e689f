package matrix

import (
	"strconv"
	"strings"
)

const numberForms = "an entry must be a number such as 0.25, 1/4 or 25%"

// convertNotation rewrites a decimal comma, the minus sign and Fortran's exponent.
func convertNotation(r rune) rune {
	switch r {
	case ',':
		return '.'
	case '−':
		return '-'
	case 'D', 'd':
		return 'e'
	}
	return r
}

// parseNumber reads a decimal, with a point or a comma, a fraction or a
// percentage. An empty cell is 0.
func parseNumber(cell string) (value float64, ok bool) {
	if cell == "" || cell == "0" {
		return 0, true
	}
	if value, err := strconv.ParseFloat(cell, 64); err == nil {
		return value, true
	}
	cell = strings.Map(convertNotation, cell)
	if percentage, found := strings.CutSuffix(cell, "%"); found {
		mantissa, power, hasPower := strings.Cut(strings.ToLower(strings.TrimSpace(percentage)), "e")
		exponent, exponentErr := strconv.Atoi(power)
		value, err := strconv.ParseFloat(mantissa+"e"+strconv.Itoa(exponent-2), 64)
		return value, err == nil && (!hasPower || exponentErr == nil)
	}
	numeratorText, denominatorText, found := strings.Cut(cell, "/")
	if !found {
		denominatorText = "1"
	}
	numerator, numeratorErr := strconv.ParseFloat(strings.TrimSpace(numeratorText), 64)
	denominator, denominatorErr := strconv.ParseFloat(strings.TrimSpace(denominatorText), 64)
	return numerator / denominator, numeratorErr == nil && denominatorErr == nil
}

func isText(cell string) bool {
	_, isNumber := parseNumber(cell)
	return !isNumber
}

// parseIndex also accepts 1e+05, which is how R prints that number.
func parseIndex(word string) (int, bool) {
	if index, err := strconv.Atoi(word); err == nil {
		return index, index >= 0
	}
	value, err := strconv.ParseFloat(word, 64)
	return int(value), err == nil && value >= 0 && value < 1<<31 && value == float64(int(value))
}
