package cli

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/engine/random"
	"github.com/lockstep-mcmc/lockstep/kernels"
)

// commands make the subcommands, in the order that help lists them.
var commands = []func() *cobra.Command{
	tvCommand,
	exactCommand,
	boundCommand,
	coupleCommand,
	sampleGroup,
	studyGroup,
	reportCommand,
	benchCommand,
	versionCommand,
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := group(&cobra.Command{
		Use: "lockstep",
		Long: `lockstep measures how fast Markov chains converge, by running coupled copies.
Its main subject is Jovanovski and Madras's hierarchical gamma Gibbs sampler.

Exit status: 0 done, 1 failed, 2 bad input, 130 interrupted.`,
		Example: `  lockstep tv       # the paper's example: distance to equilibrium at each step
  lockstep exact    # the same by quadrature
  lockstep bound    # what the paper's theorem promises for it`,
		Version:       job.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	})
	root.SetFlagErrorFunc(explainFlagError)

	for _, command := range commands {
		root.AddCommand(command())
	}
	// Cobra's own commands would answer an unknown name with help and status 0.
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			group(cmd)
		case "help":
			cmd.Args = checkHelpTopic
		}
	}
	return root
}

func checkHelpTopic(help *cobra.Command, args []string) error {
	topic, rest, err := help.Root().Find(args)
	if err != nil || !topic.HasSubCommands() {
		return err
	}
	return noArguments(topic, rest)
}

// explainFlagError reports an unknown or missing subcommand instead of the flag
// that it makes unknown, since cobra parses flags before it validates arguments.
func explainFlagError(cmd *cobra.Command, err error) error {
	if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 {
		return noArguments(cmd, args)
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var paths []string
		for _, sub := range cmd.Commands() {
			if sub.Flags().Lookup(unknown.GetSpecifiedName()) != nil {
				paths = append(paths, sub.CommandPath())
			}
		}
		if paths != nil {
			return input.Errorf("%v; the subcommand is missing or unknown, and the flag belongs to %s", err, strings.Join(paths, ", "))
		}
	}
	return input.Errorf("%v; see %q", err, cmd.CommandPath()+" --help")
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and the kernel that this machine uses",
		Args:  noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "lockstep %s (kernel %s, streams %d, %s, %s/%s)\n",
				job.Version(), kernels.Best().Name, random.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}

// group makes cmd show its help, and refuse an unknown subcommand as bad input.
func group(cmd *cobra.Command) *cobra.Command {
	cmd.Args = noArguments
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	return cmd
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	if names != nil && strings.IndexFunc(args[0], unicode.IsLetter) == 0 {
		return input.Errorf("unknown command %q; %s has %s", args[0], cmd.CommandPath(), strings.Join(names, ", "))
	}
	return input.Errorf("unexpected argument %q; %s takes only flags, and a list is written like 1,2,3", args[0], cmd.CommandPath())
}
