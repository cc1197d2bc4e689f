package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/report"
	"github.com/lockstep-mcmc/lockstep/engine/atomicfile"
	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/study"
	"github.com/lockstep-mcmc/lockstep/engine/study/results"
)

type reportFlags struct{ output, title string }

func reportCommand() *cobra.Command {
	var flags reportFlags
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Turn a study's results into one HTML page, and figures for a paper",
		Long: `Read DIR/results.jsonl and write DIR/report.html, a page that needs no other file
and no network. It shows curves, the mixing time and the rate against each varied
parameter, heat maps for two, and the theorem against the measurement. Each figure
is also written to DIR/figures, as SVG and as PDF.`,
		Example: `  lockstep study run examples/studies/depth.yaml --dir depth
  lockstep report depth --title "Mixing time against depth"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return input.Errorf("report takes one argument, the directory of a study; it got %d", len(args))
			}
			return flags.run(cmd.Context(), cmd.OutOrStdout(), args[0])
		},
	}
	cmd.Flags().StringVarP(&flags.output, "output", "o", "", "write into this `directory` instead of DIR")
	cmd.Flags().StringVar(&flags.title, "title", "", "the page's heading, as `text` (default: the name of DIR)")
	return cmd
}

func (f reportFlags) run(ctx context.Context, stdout io.Writer, dir string) error {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	summary, err := summarise(ctx, strings.ToValidUTF8(cmp.Or(f.title, filepath.Base(absolute)), "\uFFFD"), dir)
	if err != nil {
		return err
	}

	target := cmp.Or(f.output, dir)
	page := filepath.Join(target, report.PageFile)
	if name := summary.FindForeignFile(os.DirFS(target)); name != "" {
		return input.Errorf("%s was not written by lockstep report, or was edited since; move it, or give another directory with --output",
			filepath.Join(target, name))
	}
	figures := filepath.Join(target, report.FigureDirectory)
	if err := os.MkdirAll(figures, fs.ModePerm); err != nil {
		return input.Errorf("the report cannot be written into %q (%v); give another directory with --output", target, err)
	}
	signalled := untilSignal(ctx)
	save := func(name string, write func(io.Writer) error) error {
		if signalled.Err() != nil {
			return errInterrupted
		}
		return atomicfile.Write(filepath.Join(target, filepath.FromSlash(name)), write)
	}
	if err := report.SignPageFigures(os.DirFS(target), save); err != nil {
		return err
	}
	count, err := summary.Write(save)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "Page:    %s\nFigures: %d in %s, as SVG and PDF\n", page, count, figures)
	return err
}

// summarise reads a study's directory, or one that holds only results.jsonl.
func summarise(ctx context.Context, title, dir string) (*report.Report, error) {
	path := filepath.Join(dir, results.File)
	stored, err := study.Open(dir)
	if _, none := errors.AsType[*input.Error](err); none {
		if _, absent := os.Stat(path); absent == nil {
			return readResults(title, path, nil)
		}
	}
	if err != nil {
		return nil, err
	}
	summary, readErr := readResults(title, path, stored.Cases)
	if readErr == nil && !summary.Behind() && summary.Finished() == len(stored.Cases) {
		return summary, nil
	}
	// The saved work may be ahead of the results, unless its journals are gone.
	status, err := study.ReadStatus(dir)
	if err != nil {
		return nil, err
	}
	if readErr != nil && status.Count(study.Waiting) == status.Cases {
		return nil, readErr
	}
	if readErr == nil && status.Finished < summary.Finished() {
		return summary, nil
	}
	if _, err := study.Merge(ctx, dir, study.Options{Notify: func(message string) { tell("%s", message) }}); err == nil {
		return readResults(title, path, stored.Cases)
	} else if !errors.Is(err, study.ErrBusy) {
		tell("cases that shards share may be shown as unfinished, because the merge failed: %v", err)
	}
	return readJournals(title, dir, stored.Cases)
}

func readResults(title, path string, planned []study.Case) (*report.Report, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return report.Read(title, strings.NewReader(""), planned)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return report.Read(title, file, planned)
}

// readJournals summarises a study without writing into its directory.
func readJournals(title, dir string, planned []study.Case) (*report.Report, error) {
	file, err := os.CreateTemp("", "lockstep-results-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	buffer := bufio.NewWriter(file)
	if err := cmp.Or(study.WriteResults(dir, buffer), buffer.Flush(), file.Close()); err != nil {
		return nil, err
	}
	return readResults(title, file.Name(), planned)
}
