package slurm

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// The long options of sbatch. A switch has no value, or an optional one after "=".
var (
	switchNames = strings.Fields(`contiguous exclusive get-user-env help hold ignore-pbs nice no-kill no-requeue
		oom-kill-step overcommit oversubscribe parsable propagate quiet reboot requeue spread-job stepmgr test-only
		usage use-min-nodes verbose version wait`)
	valueNames = strings.Fields(`account acctg-freq array batch bb bbf begin chdir cluster-constraint clusters comment
		constraint container container-id context core-spec cores-per-socket cpu-freq cpus-per-gpu cpus-per-task deadline
		delay-boot dependency distribution error exclude export export-file extra extra-node-info gid gpu-bind gpu-freq
		gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags hint input job-name kill-on-invalid-dep licenses
		mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus network nodefile nodelist nodes ntasks
		ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket open-mode output partition power prefer priority
		profile qos reservation segment signal sockets-per-node switches tasks-per-node thread-spec threads-per-core time
		time-min tmp tres-bind tres-per-task uid wait-all-nodes wckey wrap`)
)

// aliases maps the other spellings of sbatch's options to their long names.
var aliases = map[string]string{
	"-A": "account", "-a": "array", "-B": "extra-node-info", "-b": "begin", "-C": "constraint", "-c": "cpus-per-task",
	"-D": "chdir", "-d": "dependency", "-e": "error", "-F": "nodefile", "-G": "gpus", "-H": "hold", "-h": "help",
	"-i": "input", "-J": "job-name", "-k": "no-kill", "-L": "licenses", "-M": "clusters", "-m": "distribution",
	"-N": "nodes", "-n": "ntasks", "-O": "overcommit", "-o": "output", "-p": "partition", "-Q": "quiet", "-q": "qos",
	"-S": "core-spec", "-s": "oversubscribe", "-t": "time", "-V": "version", "-v": "verbose", "-W": "wait",
	"-w": "nodelist", "-x": "exclude", "--cluster": "clusters",
}

// option is one option of sbatch.
type option struct {
	name      string // the long name; empty if unknown, as a site plugin's options are
	value     string
	arguments []string // as the user wrote it
}

// resolveName returns the long name for flag, which may be a unique prefix of one.
func resolveName(flag string) string {
	prefix, isLong := strings.CutPrefix(flag, "--")
	if name, ok := aliases[flag]; ok || !isLong {
		return name
	}
	matches := slices.DeleteFunc(slices.Concat(switchNames, valueNames), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	switch {
	case slices.Contains(matches, prefix):
		return prefix
	case len(matches) == 1:
		return matches[0]
	}
	return ""
}

// splitOptions groups arguments into options as sbatch's getopt_long does.
func splitOptions(arguments []string) (options []option, _ error) {
	for arguments = slices.Clone(arguments); len(arguments) > 0; {
		argument := arguments[0]
		if !strings.HasPrefix(argument, "-") || strings.Trim(argument, "-") == "" {
			return nil, input.Errorf("sbatch argument %q is not an option or its value; lockstep supplies the job script, and an optional value needs =, as in --nice=100", argument)
		}
		isLong := strings.HasPrefix(argument, "--")
		flag, value, hasValue := strings.Cut(argument, "=")
		if !isLong {
			flag, value, hasValue = argument[:2], argument[2:], len(argument) > 2
		}
		name := resolveName(flag)
		isSwitch, argumentCount := slices.Contains(switchNames, name), 1
		switch {
		case isSwitch && hasValue && !isLong && flag != "-k": // bundled, as in -vQ; -k has an optional value
			options, arguments[0] = append(options, option{name, "", []string{flag}}), "-"+value
			continue
		case isSwitch || hasValue:
		case len(arguments) > 1 && !looksLikeOption.MatchString(arguments[1]):
			value, argumentCount = arguments[1], 2
		case name != "":
			return nil, input.Errorf("sbatch option %s needs a value, as in --%s=VALUE", flag, name)
		}
		options, arguments = append(options, option{name, value, slices.Clone(arguments[:argumentCount])}), arguments[argumentCount:]
	}
	return options, nil
}

var looksLikeOption = regexp.MustCompile(`^--?[A-Za-z]`)

// userOptions is the user's sbatch options, with those that need a different value
// for each stage taken out.
type userOptions struct {
	forwarded  []string // to every job
	clusters   string
	dependency string
	throttle   int // the maximum number of running shards, or 0
	wait       bool
	hasOutput  bool
	warnings   []string
}

func parseOptions(arguments []string, shardCount int) (user userOptions, _ error) {
	options, err := splitOptions(arguments)
	if err != nil {
		return user, err
	}
	_, user.wait = os.LookupEnv("SBATCH_WAIT") // sbatch ignores its value
	for _, o := range options {
		switch o.name {
		case "wrap", "test-only", "help", "usage", "version":
			return user, input.Errorf("sbatch option --%s cannot be passed on, since it would not submit lockstep's job script", o.name)
		case "array":
			if user.throttle, err = parseThrottle(o.value, shardCount); err != nil {
				return user, err
			}
		case "clusters":
			user.clusters = o.value
		case "dependency":
			user.dependency = o.value
		case "wait":
			user.wait = true
		case "quiet", "parsable": // they would suppress the line that identifies the job
		case "nodes":
			if o.value != "1" && o.value != "1-1" {
				user.warnings = append(user.warnings, "each job runs on one node, so --nodes="+o.value+" is ignored; --shards sets the number of jobs")
			}
		default:
			user.hasOutput = user.hasOutput || o.name == "output"
			user.forwarded = append(user.forwarded, o.arguments...)
		}
	}
	return user, nil
}

var throttlePattern = regexp.MustCompile(`^(?:(\d{1,9})-(\d{1,9}))?%([1-9]\d{0,8})$`)

// parseThrottle reads the N of --array=%N. An index range before it must have shardCount indexes.
func parseThrottle(value string, shardCount int) (int, error) {
	if match := throttlePattern.FindStringSubmatch(value); match != nil {
		first, _ := strconv.Atoi(match[1])
		last, _ := strconv.Atoi(match[2])
		if match[1] == "" || last-first+1 == shardCount {
			return strconv.Atoi(match[3])
		}
	}
	return 0, input.Errorf("sbatch option --array=%s cannot be passed on; --shards sets the array size (%d), and --array=%%N limits the running shards to N", value, shardCount)
}
