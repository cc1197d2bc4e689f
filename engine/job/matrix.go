package job

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lockstep-mcmc/lockstep/engine/discrete"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/exact"
	"github.com/lockstep-mcmc/lockstep/engine/discrete/matrix"
	"github.com/lockstep-mcmc/lockstep/engine/input"
)

var (
	fileOption = Option{
		Name: "file", Kind: Name, Help: `the matrix, as CSV or Matrix Market, plain or gzipped; "-" is standard input`, excludes: []string{"rows"},
		set: into(parseText, func(j *Job) *string { return &j.discrete.File }),
	}
	rowsOption = Option{
		Name: "rows", Kind: List, Help: "the matrix itself, such as [[0.9,0.1],[0.5,0.5]], instead of a file",
		set: into(parseText, func(j *Job) *string { return &j.matrixRows }),
	}
	normalizeOption = Option{
		Name: "normalize", Kind: Switch, Help: "divide each row by its sum, for counts or weights",
		set: into(parseSwitch, func(j *Job) *bool { return &j.matrixOptions.Normalize }),
	}
	stateOption       = startOption(Name, "a state's name, or its number from 1 unless names have digits (default: the worst case)")
	secondStateOption = Option{
		Name: "versus", Kind: Name, Help: `a second state, or "stationary" (the default with a start)`,
		set: into(parseText, func(j *Job) *string { return &j.discrete.Versus }),
	}
	couplingOption = Option{
		Name: "coupling", Kind: Name, Default: Value(discrete.Maximal), Help: "maximal at each step, or independent until meeting",
		set: into(parseName, func(j *Job) *string { return (*string)(&j.discrete.Coupling) }),
	}

	tvMatrix    = meetingCommand((*Job).prepareMatrix, fileOption, rowsOption, normalizeOption, stateOption, secondStateOption, couplingOption)
	exactMatrix = exactCommand((*Job).prepareExactMatrix, (*Job).solveMatrix, fileOption, rowsOption, normalizeOption, stateOption, secondStateOption)
)

// InputFile is the path that the job's matrix was read from, if any.
func (j *Job) InputFile() string {
	if file := j.discrete.File; j.dir == "" || file == "" || filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(j.dir, j.discrete.File)
}

func (j *Job) readMatrix() (m *matrix.Matrix, err error) {
	d, path := &j.discrete, j.InputFile()
	switch {
	case j.matrixRows != "":
		return j.matrixOptions.ParseRows(j.matrixRows)
	case d.File == "":
		return nil, input.Errorf("the matrix is missing; give a file, or its rows")
	case path == "-":
		return j.matrixOptions.Read(os.Stdin)
	}
	file, err := os.Open(path)
	if err == nil {
		m, err = j.matrixOptions.Read(file)
		_ = file.Close() // it was only read
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, input.Errorf("%s: %v", d.File, err)
	}
	return m, nil
}

func (j *Job) prepareMatrix() error {
	d := &j.discrete
	m, err := j.readMatrix()
	if err != nil {
		return err
	}
	chain := discrete.Finite{Matrix: m, Coupling: d.Coupling}
	if d.Start != "" {
		start, err := m.State("start", d.Start)
		if err != nil {
			return err
		}
		chain.Starts = []int{start}
	}
	if d.Versus != "" && d.Versus != stationary {
		versus, err := m.State("versus", d.Versus)
		if err != nil {
			return err
		}
		if d.Start == "" {
			return input.Errorf("versus is %q, but start is missing; give both", d.Versus)
		}
		chain.Starts = append(chain.Starts, versus)
	}
	if d.Start != "" {
		d.Versus = cmp.Or(d.Versus, stationary)
	}
	d.Kind, d.Size, d.Digest, d.model = "matrix", m.States(), m.Digest(), chain
	return nil
}

func (j *Job) prepareExactMatrix() error {
	if err := j.prepareMatrix(); err != nil {
		return err
	}
	chain := j.discrete.model.(discrete.Finite)
	return exact.ValidateMatrix(chain.Matrix, chain.Starts, j.exactOptions())
}

func (j *Job) solveMatrix(ctx context.Context) (*exact.Result, error) {
	chain := j.discrete.model.(discrete.Finite)
	return exact.Matrix(ctx, chain.Matrix, chain.Starts, j.exactOptions())
}
