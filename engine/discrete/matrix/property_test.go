package matrix

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// generateRows returns a random irreducible chain that is fast, slow, partly slow
// or nearly reducible.
func generateRows(random *rand.Rand) [][]float64 {
	rows := make([][]float64, 2+random.IntN(5))
	kind, scale, density := random.IntN(4), math.Pow10(-2-random.IntN(10)), random.Float64()
	for from := range rows {
		row := make([]float64, len(rows))
		for to := range row {
			if to == from || to != (from+1)%len(rows) && random.Float64() > density {
				continue
			}
			row[to] = (0.1 + 0.9*random.Float64()) / float64(len(rows))
			if kind == 1 || kind == 2 && from%2 == 0 || kind == 3 && (from < 2) != (to < 2) {
				row[to] *= scale
			}
		}
		row[from] = 1 - total(row)
		rows[from] = row
	}
	return rows
}

// numberStyles print an entry. The first is exact.
var numberStyles = []func(float64) string{
	func(p float64) string { return fmt.Sprint(p) },
	func(p float64) string { return fmt.Sprint(float32(p)) },
	func(p float64) string { return fmt.Sprint(float64(float32(p))) },
	func(p float64) string { return fmt.Sprintf("%.3g", p) },
	func(p float64) string { return fmt.Sprintf("%.6g", p) },
	func(p float64) string { return fmt.Sprintf("%.15g", p) },
	func(p float64) string { return fmt.Sprintf("%.3f", p) },
	func(p float64) string { return fmt.Sprintf("%.4f", p) },
	func(p float64) string { return fmt.Sprintf("%.8f", p) },
	func(p float64) string { return fmt.Sprintf("%.2f%%", 100*p) },
	func(p float64) string { return fmt.Sprintf("%.3f", 100*p) },
}

// labelStyles give the labels of a state's row and column.
var labelStyles = []func(state int) (row, column string){
	func(i int) (string, string) { return string(rune('a' + i)), string(rune('a' + i)) },
	func(i int) (string, string) { return string(rune('à' + i)), string(rune('À' + i)) },
	func(i int) (string, string) { return fmt.Sprint(i), fmt.Sprint(i) },
	func(i int) (string, string) { return fmt.Sprint(i + 1), fmt.Sprint(i+1, ".0") },
	func(i int) (string, string) { return fmt.Sprint(i + 1), fmt.Sprint("X", i+1) },
	func(i int) (string, string) { return fmt.Sprint(10 * i), fmt.Sprint("X", 10*i) },
	func(i int) (string, string) { return fmt.Sprint(float64(i+1) / 4), fmt.Sprint(float64(i+1) / 4) },
	func(i int) (string, string) { return fmt.Sprint("Stage ", i), fmt.Sprint("Stage.", i) },
}

// printedMatrix is a matrix as text, with its labels.
type printedMatrix struct {
	cells                   [][]string
	rowLabels, columnLabels []string
}

func printMatrix(rows [][]float64, formatNumber func(float64) string, getLabels func(int) (string, string)) (p printedMatrix) {
	for state, row := range rows {
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = formatNumber(value)
		}
		rowLabel, columnLabel := getLabels(state)
		p = printedMatrix{append(p.cells, cells), append(p.rowLabels, rowLabel), append(p.columnLabels, columnLabel)}
	}
	return p
}

func permuteItems[T any](items []T, order []int) (permuted []T) {
	for _, i := range order {
		permuted = append(permuted, items[i])
	}
	return permuted
}

func (p printedMatrix) reorderStates(rowOrder, columnOrder []int) printedMatrix {
	cells := permuteItems(p.cells, rowOrder)
	for i, row := range cells {
		cells[i] = permuteItems(row, columnOrder)
	}
	return printedMatrix{cells, permuteItems(p.rowLabels, rowOrder), permuteItems(p.columnLabels, columnOrder)}
}

func (p printedMatrix) transposeCells() printedMatrix {
	cells := make([][]string, len(p.cells))
	for _, row := range p.cells {
		for column, cell := range row {
			cells[column] = append(cells[column], cell)
		}
	}
	return printedMatrix{cells, p.columnLabels, p.rowLabels}
}

func (p printedMatrix) formatTable(corner, separator string, formatLabel func(string) string) string {
	text := corner + strings.Join(mapLabels(p.columnLabels, formatLabel), separator) + "\n"
	for i, row := range p.cells {
		text += formatLabel(p.rowLabels[i]) + separator + strings.Join(row, separator) + "\n"
	}
	return text
}

func (p printedMatrix) joinRows(cellSeparator, rowSeparator string) string {
	var rows []string
	for _, row := range p.cells {
		rows = append(rows, strings.Join(row, cellSeparator))
	}
	return strings.Join(rows, rowSeparator)
}

// readInFormat writes the matrix in one of the formats, of which the first
// labelledFormatCount keep the labels, and reads it.
func (p printedMatrix) readInFormat(format int, o Options) (m *Matrix, text string, err error) {
	quoteAll := func(labels []string) string { return strings.Join(mapLabels(labels, strconv.Quote), ",") }
	switch format {
	case 0:
		text = fmt.Sprintf(`{"index":[%s],"columns":[%s],"data":"[[%s]]"}`, quoteAll(p.rowLabels), quoteAll(p.columnLabels), p.joinRows(",", "],["))
		m, err = o.ParseRows(text)
		return m, text, err
	case 1:
		text = p.formatTable(",", ",", strings.TrimSpace)
	case 2:
		text = p.formatTable("from\t", "\t", strings.TrimSpace)
	case 3:
		text = p.formatTable("", " ", strconv.Quote)
	case 4:
		text = p.joinRows(" ", "\n")
	case 5:
		text = strings.ReplaceAll(p.joinRows(";", "\r\n"), ".", ",")
	case 6:
		text = fmt.Sprintf("%%%%MatrixMarket matrix array real general\n%d %[1]d\n%s", len(p.cells), p.transposeCells().joinRows("\n", "\n"))
	}
	m, err = o.Read(strings.NewReader(text))
	return m, text, err
}

const labelledFormatCount, formatCount = 4, 7

// solveBalance returns the stationary law by Grassmann, Taksar and Heyman's
// elimination, from the off-diagonal entries of an irreducible matrix.
func solveBalance(m *Matrix) []float64 {
	p := make([][]float64, m.States())
	for from := range p {
		for to := range p {
			p[from] = append(p[from], m.At(from, to))
		}
	}
	for k := len(p) - 1; k > 0; k-- {
		for i := range k {
			p[i][k] /= total(p[k][:k])
			for j := range k {
				p[i][j] += p[i][k] * p[k][j]
			}
		}
	}
	law := make([]float64, len(p))
	law[0] = 1
	for k := range law {
		for i := range k {
			law[k] += law[i] * p[i][k]
		}
	}
	divideBySum(law)
	return law
}

func areClose(a, b []float64, tolerance float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x-y) <= tolerance*max(x, y) })
}

// lacksOrientation reports whether the printed diagonal fits the transpose too, as
// in "1 2e-12; 3e-12 1". Such text is a valid matrix either way.
func lacksOrientation(rows [][]float64, formatNumber func(float64) string) bool {
	for state := range rows {
		inflow := 0.0
		for from, row := range rows {
			if from != state {
				inflow += row[state]
			}
		}
		diagonal := formatNumber(rows[state][state])
		if diagonal != formatNumber(1-inflow) && diagonal != "1" {
			return false
		}
	}
	return true
}

func TestRewrittenMatrixGivesSameChainOrError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const trialCount = 2000
	acceptedCount := 0
	for range trialCount {
		rows := generateRows(random)
		style := random.IntN(len(numberStyles))
		original := printMatrix(rows, numberStyles[style], labelStyles[0])
		expected, originalText, err := original.readInFormat(1, Options{})
		if err != nil {
			if style == 0 {
				t.Errorf("%s: %v", originalText, err)
			}
			continue
		}

		format, order, columnOrder := random.IntN(formatCount), random.Perm(len(rows)), random.Perm(len(rows))
		if random.IntN(4) == 0 {
			slices.Sort(order)
		}
		if format >= labelledFormatCount {
			columnOrder = order
		}
		rewritten := printMatrix(rows, numberStyles[style], labelStyles[random.IntN(len(labelStyles))]).reorderStates(order, columnOrder)
		if actual, text, err := rewritten.readInFormat(format, Options{}); err == nil {
			acceptedCount++
			for from := range actual.States() {
				var actualRow, expectedRow []float64
				for to := range order {
					actualRow, expectedRow = append(actualRow, actual.At(from, to)), append(expectedRow, expected.At(order[from], order[to]))
				}
				if actual.States() != len(rows) || !areClose(actualRow, expectedRow, 1e-14) {
					t.Fatalf("row %d is %v; expected %v in\n%s", from+1, actualRow, expectedRow, text)
				}
			}
		}

		if expected.Transient > 0 || lacksOrientation(rows, numberStyles[style]) {
			continue
		}
		actual, text, err := rewritten.transposeCells().readInFormat(format, Options{})
		if err != nil && !strings.Contains(err.Error(), "confirm the rows with --normalize") {
			actual, text, err = rewritten.transposeCells().readInFormat(format, Options{Normalize: true})
		}
		if err == nil {
			if law, expectedLaw := solveBalance(actual), permuteItems(solveBalance(expected), columnOrder); !areClose(law, expectedLaw, 0.02) {
				t.Errorf("the transpose has the law %v; expected %v in\n%s", law, expectedLaw, text)
			}
		}
	}
	if acceptedCount < trialCount*3/4 {
		t.Errorf("only %d of %d rewritten matrices were accepted", acceptedCount, trialCount)
	}
}

func TestDoubledOffDiagonalEntriesAreRejected(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		rows := generateRows(random)
		for from, row := range rows {
			for to := range row {
				if to != from {
					row[to] *= 2
				}
			}
		}
		printed := printMatrix(rows, numberStyles[0], labelStyles[0])
		if _, text, err := printed.readInFormat(random.IntN(formatCount), Options{}); err == nil {
			t.Errorf("no error for\n%s", text)
		}
	}
}
