package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep-mcmc/lockstep/engine/job"
)

// specFlags gives cmd a flag for each option of a command, and returns the Spec
// that they fill.
func specFlags(cmd *cobra.Command, command job.Command) job.Spec {
	spec := job.Spec{Command: command, Options: map[string]job.Value{}}
	cmd.Args = noArguments
	cmd.Flags().SortFlags = false
	for _, option := range command.Options() {
		short := ""
		if len(option.Name) == 1 {
			short = option.Name
		}
		flag := cmd.Flags().VarPF(optionFlag{option, spec}, option.Name, short, option.Help)
		if option.Kind == job.Switch {
			flag.NoOptDefVal = "true"
		}
	}
	return spec
}

// optionFlag passes a flag's text to a Spec unread.
type optionFlag struct {
	option job.Option
	spec   job.Spec
}

func (f optionFlag) Type() string   { return string(f.option.Kind) }
func (f optionFlag) String() string { return string(f.option.Default) }

func (f optionFlag) Set(text string) error {
	value := job.Value(text)
	if earlier, ok := f.spec.Options[f.option.Name]; ok && f.option.Cumulative {
		value = earlier + "," + value
	}
	f.spec.Options[f.option.Name] = value
	return nil
}

// durationFlag reads a time as the options of a Spec do.
type durationFlag time.Duration

func (*durationFlag) Type() string     { return string(job.Duration) }
func (f *durationFlag) String() string { return time.Duration(*f).String() }

func (f *durationFlag) Set(text string) error {
	duration, err := job.Value(text).Duration("the time")
	*f = durationFlag(duration)
	return err
}

// optionalDurationFlag is a [durationFlag] that also accepts zero.
type optionalDurationFlag time.Duration

func (*optionalDurationFlag) Type() string     { return string(job.Duration) }
func (f *optionalDurationFlag) String() string { return time.Duration(*f).String() }

func (f *optionalDurationFlag) Set(text string) error {
	if duration, err := time.ParseDuration(text); err == nil && duration == 0 {
		*f = 0
		return nil
	}
	return (*durationFlag)(f).Set(text)
}
