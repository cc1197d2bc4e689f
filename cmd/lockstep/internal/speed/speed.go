// Package speed times short jobs on this machine, for "lockstep bench".
package speed

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/klauspost/cpuid/v2"

	"github.com/lockstep-mcmc/lockstep/bench/workload"
	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/render"
	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// Workloads are cut down so that portable Go takes at most about a second on each.
var Workloads = []workload.Workload{
	workload.Gamma(0.5).Scaled(0.02),
	workload.Gamma(1).Scaled(0.02),
	workload.Gamma(3).Scaled(0.02),
	workload.Posterior.Scaled(0.01),
	workload.Horizon.Scaled(0.005),
	workload.Scored.Scaled(0.01),
	workload.Depth(16).Scaled(0.1),
	workload.Couple.Scaled(0.05),
	workload.Meetings("hypercube", 100, 5e5),
	workload.Meetings("shuffle", 52, 5e5),
}

// A job is repeated while it has had fewer rounds and less time than this.
const (
	maxRounds = 3
	patience  = 100 * time.Millisecond
)

// Report is the speed of some workloads on one thread.
type Report struct {
	Schema   int    `json:"schema"`
	Version  string `json:"version"`
	CPU      string `json:"cpu"`
	Platform string `json:"platform"`
	Rows     []Row  `json:"workloads"`
	Complete bool   `json:"complete"`

	sets []*kernels.Set
}

// Completed reports whether every workload was timed.
func (r *Report) Completed() bool { return r.Complete }

// Row is one job, with the best time for a unit of it by the kernel's name.
type Row struct {
	Name        string             `json:"name"`
	Command     string             `json:"command"`
	Unit        workload.Unit      `json:"unit"`
	Units       float64            `json:"units"`
	Nanoseconds map[string]float64 `json:"ns_per_unit"`
}

// Measure times each workload on each set of kernels. If ctx ends first, the
// report holds the workloads that were finished.
func Measure(ctx context.Context, workloads []workload.Workload, sets []*kernels.Set, scale float64) (*Report, error) {
	report := &Report{
		Schema: job.Schema, Version: job.Version(), CPU: cpuid.CPU.BrandName, Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Rows: []Row{}, sets: sets,
	}
	for _, w := range workloads {
		spec, units := w.At(scale)
		spec.Options["threads"] = "1"
		row := Row{w.Name, formatCommand(spec, sets), w.Unit, units, map[string]float64{}}
		for _, set := range sets {
			spec.Options["kernel"] = job.Value(set.Name)
			best, err := bestTime(ctx, spec)
			if ctx.Err() != nil {
				return report, nil //nolint:nilerr // an interrupted job's error is the interruption
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", w.Name, err)
			}
			row.Nanoseconds[set.Name] = float64(best) / units
		}
		report.Rows = append(report.Rows, row)
	}
	report.Complete = true
	return report, nil
}

// formatCommand returns the command line of the work that is timed.
func formatCommand(spec job.Spec, sets []*kernels.Set) string {
	args := workload.Arguments(spec)
	if len(sets) == 1 {
		args = append(args, "--kernel", sets[0].Name)
	}
	if strings.HasPrefix(string(spec.Command), "sample ") {
		args = append(args, "--format", string(render.Raw))
	}
	return "lockstep " + strings.Join(args, " ")
}

func bestTime(ctx context.Context, spec job.Spec) (best time.Duration, err error) {
	j, err := spec.Parse()
	var spent time.Duration
	for round := 0; err == nil && round < maxRounds && spent < patience; round++ {
		start := time.Now()
		if sampler := j.Sampler(); sampler != nil {
			_, _, err = render.Sample(ctx, io.Discard, sampler, render.Raw, nil)
		} else {
			_, err = j.Run(ctx, nil)
		}
		took := time.Since(start)
		if spent += took; round == 0 || took < best {
			best = took
		}
	}
	return best, err
}

// Write writes the report in one of [render.ResultFormats].
func (r *Report) Write(w io.Writer, format render.Format) error {
	switch format {
	case render.JSON:
		return render.Result(w, r, format)
	case render.CSV:
		records := [][]string{{"name", "kernel", "unit", "units", "ns_per_unit", "command"}}
		for _, row := range r.Rows {
			for _, set := range r.sets {
				records = append(records, []string{
					row.Name, set.Name, string(row.Unit), fmt.Sprint(row.Units), fmt.Sprint(row.Nanoseconds[set.Name]), row.Command,
				})
			}
		}
		return render.WriteRecords(w, records, r.Complete)
	default:
		_, err := io.WriteString(w, r.formatTable())
		return err
	}
}

// formatTable returns the report with a column for each kernel.
func (r *Report) formatTable() string {
	var text strings.Builder
	fmt.Fprintf(&text, "lockstep %s on %s\n\n", r.Version, strings.TrimSpace(r.CPU+" "+r.Platform))
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	write := func(name string, unit workload.Unit, cell func(kernel string) string) {
		cells := []string{name, string(unit)}
		for _, set := range r.sets {
			cells = append(cells, fmt.Sprintf("%8s", cell(set.Name)))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // a Builder never fails
	}
	write("workload", "time per", func(kernel string) string { return kernel })
	for _, row := range r.Rows {
		write(row.Name, row.Unit, func(kernel string) string { return workload.Time(row.Nanoseconds[kernel]) })
	}
	_ = table.Flush()
	if !r.Complete {
		fmt.Fprintf(&text, "\n%s\n", render.PartialMark)
	}
	return text.String() + "\nOne thread. Each job is timed whole, pilot included, so longer ones go faster.\n"
}
