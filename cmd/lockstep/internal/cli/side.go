package cli

import (
	"bytes"
	"context"
	"io"
	"os"

	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/chart"
	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/output"
	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/render"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/job"
)

// sideFile is a file that a flag asks for besides the main output.
type sideFile struct {
	flag, help string
	// check runs before the work, with an empty path if the flag is not given.
	check     func(path string, j *job.Job, main render.Format) error
	write     func(ctx context.Context, w io.Writer, path string, j *job.Job, result job.Result) error
	fallbacks []*os.File // see [deliverOutput]

	path string
	file *output.File
}

var plotFile = sideFile{
	flag: "plot", help: "also draw the curve in this .svg, .png or .pdf `file`",
	check: func(path string, _ *job.Job, _ render.Format) (err error) {
		if path != "" {
			_, err = chart.FormatOf(path)
		}
		return err
	},
	write: func(ctx context.Context, w io.Writer, path string, j *job.Job, result job.Result) error {
		format, err := chart.FormatOf(path)
		if err != nil {
			return err
		}
		figure := chart.Of(result)
		if tv, ok := result.(*job.TVResult); ok {
			figure.AddRatioBound(j.RatioBound(ctx, tv))
		}
		if result.Completed() {
			return figure.Write(w, format)
		}
		var file bytes.Buffer
		if err = figure.Write(&file, format); err == nil {
			_, err = w.Write(chart.AddComment(file.Bytes(), format, render.PartialMark))
		}
		return err
	},
}

var pathsFile = sideFile{
	flag: "paths-output", help: "write the --paths to this `file`, as CSV",
	check: func(path string, j *job.Job, main render.Format) error {
		switch {
		case path != "" && j.Paths() == 0:
			return input.Errorf("paths-output is %q, but paths is 0; give --paths too", path)
		case path == "" && j.Paths() > 0 && main != render.JSON:
			return input.Errorf("paths is %d, but the %s format holds only the curve; give --paths-output FILE or --format json", j.Paths(), main)
		}
		return nil
	},
	write: func(_ context.Context, w io.Writer, _ string, _ *job.Job, result job.Result) error {
		return render.Paths(w, result.(*job.CoupleResult))
	},
	fallbacks: []*os.File{os.Stderr},
}

// openSides checks the side files, and returns those that were asked for.
func (in *invocation) openSides(j *job.Job, format render.Format, main *output.File) (asked []*sideFile, err error) {
	taken := []*sideFile{{flag: "output", path: in.output, file: main}}
	for _, side := range in.sides {
		if err := side.check(side.path, j, format); err != nil {
			return nil, err
		}
		if side.path == "" {
			continue
		}
		if side.file, err = output.Open(side.flag, side.path); err != nil {
			return nil, err
		}
		for _, other := range taken {
			if side.file.SameAs(other.file) {
				return nil, input.Errorf("%s and %s are both %q; they must be different files", side.flag, other.flag, side.path)
			}
		}
		taken = append(taken, side)
	}
	if err := in.checkCheckpoint(taken); err != nil {
		return nil, err
	}
	return taken[1:], checkInputFile(j.InputFile(), taken)
}

// checkInputFile rejects an output that would replace the matrix at path, which is
// "-" for standard input.
func checkInputFile(path string, outputs []*sideFile) error {
	info, err := os.Stat(path)
	if path == "-" {
		info, err = os.Stdin.Stat()
	}
	for _, out := range outputs {
		if err == nil && out.file.Replaces(info) {
			return input.Errorf("%s and the matrix are both %q; they must be different files", out.flag, out.path)
		}
	}
	return nil
}

// checkCheckpoint refuses a checkpoint that an output would replace.
func (in *invocation) checkCheckpoint(outputs []*sideFile) error {
	if in.checkpoint == "" {
		return nil
	}
	if info, err := os.Stat(in.checkpoint); in.checkpoint == "-" || err == nil && !info.Mode().IsRegular() {
		return input.Errorf("checkpoint is %q; it must be a regular file", in.checkpoint)
	}
	checkpoint, err := output.Open("checkpoint", in.checkpoint)
	if err != nil {
		return err
	}
	for _, out := range outputs {
		if checkpoint.SameAs(out.file) {
			return input.Errorf("checkpoint and %s are both %q; they must be different files", out.flag, in.checkpoint)
		}
	}
	return nil
}

func (s *sideFile) save(ctx context.Context, j *job.Job, result job.Result, completeness output.Completeness) error {
	var data bytes.Buffer
	if err := s.write(ctx, &data, s.path, j, result); err != nil {
		return err
	}
	return deliverOutput(s.file, data.Bytes(), completeness, s.fallbacks...)
}
