package job

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// parser reads the text of the named option.
type parser[T any] func(name, text string) (T, error)

// parseReal reads a decimal number or a fraction. The range is left to the
// package that uses the value, so that its callers get the same refusal.
func parseReal(name, text string) (float64, error) {
	top, bottom, isFraction := strings.Cut(text, "/")
	value, err := strconv.ParseFloat(top, 64)
	if err == nil && isFraction {
		var divisor float64
		divisor, err = strconv.ParseFloat(bottom, 64)
		value /= divisor
	}
	if err != nil {
		return 0, input.Errorf("%s is %q; it must be a number that float64 holds, such as 2.5, 1e-3 or 1/3", name, text)
	}
	return value, nil
}

// parseWhole reads a whole number in any notation, if float64 holds it exactly.
func parseWhole(text string) (int64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return int64(value), err == nil && value == math.Trunc(value) && math.Abs(value) < 1<<53
}

func countIn[T int | int64](least, most T) parser[T] {
	return func(name, text string) (T, error) {
		count, ok := parseWhole(text)
		if !ok {
			return 0, input.Errorf("%s is %q; it must be a whole number from %d to %d, written like 1000 or 1e3", name, text, least, most)
		}
		return T(count), input.Between(name, count, int64(least), int64(most))
	}
}

func parseSeed(name, text string) (uint64, error) {
	if seed, err := strconv.ParseUint(text, 10, 64); err == nil {
		return seed, nil
	}
	if seed, ok := parseWhole(text); ok && seed >= 0 {
		return uint64(seed), nil
	}
	return 0, input.Errorf("%s is %q; it must be a whole number from 0 to %d", name, text, uint64(math.MaxUint64))
}

// listOf reads items separated by commas or spaces, bare or bracketed as
// Python, JSON and R write them.
func listOf[T any](parse parser[T]) parser[[]T] {
	return func(name, text string) ([]T, error) {
		inside := text
		for _, brackets := range [][2]string{{"[", "]"}, {"(", ")"}, {"c(", ")"}} {
			if strings.HasPrefix(text, brackets[0]) && strings.HasSuffix(text, brackets[1]) {
				inside = strings.TrimSpace(text[len(brackets[0]) : len(text)-1])
			}
		}
		var list []T
		for part := range strings.SplitSeq(strings.TrimSuffix(inside, ","), ",") {
			items := strings.Fields(part)
			if len(items) == 0 {
				return nil, input.Errorf("%s is %q; it must be a list such as 1,2,3, with no empty item", name, text)
			}
			for _, item := range items {
				value, err := parse("an item of "+name, item)
				if err != nil {
					return nil, err
				}
				list = append(list, value)
			}
		}
		return list, nil
	}
}

// stationary is the value of versus that stands for the stationary law.
const stationary = "stationary"

func parseVersus(name, text string) ([]float64, error) {
	if text == stationary {
		return nil, nil
	}
	start, err := listOf(parseReal)(name, text)
	if err != nil {
		return nil, input.Errorf("%s is %q; it must be %q or a second start such as 10,0.1", name, text, stationary)
	}
	return start, nil
}

func parseName(_, text string) (string, error) { return text, nil }

// parseText refuses empty text, which would pass for an option that was left out.
func parseText(name, text string) (string, error) {
	if text == "" {
		return "", input.Errorf("%s is empty", name)
	}
	return text, nil
}

// parseFraction is for an option whose 0 would pass for none.
func parseFraction(name, text string) (float64, error) {
	value, err := parseReal(name, text)
	return value, cmp.Or(err, input.Fraction(name, value))
}

func parseSwitch(name, text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, input.Errorf("%s is %q; it must be true or false", name, text)
	}
	return on, nil
}

// Slurm's formats: hours:minutes:seconds, and days-hours[:minutes[:seconds]]. Its
// minutes:seconds is left out, since a clock shows hours:minutes in the same way.
var (
	clockDuration     = regexp.MustCompile(`^(\d+):([0-5]?\d):([0-5]?\d(?:\.\d+)?)$`)
	dayDuration       = regexp.MustCompile(`^(\d+)-(\d\d?)(?::([0-5]?\d)(?::([0-5]?\d))?)?$`)
	ambiguousDuration = regexp.MustCompile(`^(\d+):(\d+)$`)
)

// parseDuration reads seconds, a duration with units, or one of Slurm's formats.
func parseDuration(name, text string) (time.Duration, error) {
	if parts := ambiguousDuration.FindStringSubmatch(text); parts != nil {
		return 0, input.Errorf("%s is %q, which is ambiguous; write %[3]sh%[4]sm or %[3]sm%[4]ss", name, text, parts[1], parts[2])
	}
	withUnits := clockDuration.ReplaceAllString(text, "${1}h${2}m${3}s")
	if parts := dayDuration.FindStringSubmatch(text); parts != nil {
		days, _ := strconv.ParseFloat(parts[1], 64) // ParseDuration rejects an overflow
		withUnits = fmt.Sprintf("%.0fh%sh0%sm0%ss", 24*days, parts[2], parts[3], parts[4])
	} else if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		withUnits = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
	}
	duration, err := time.ParseDuration(withUnits)
	if err != nil || duration <= 0 {
		return 0, input.Errorf("%s is %q; it must be a positive time under 292 years, such as 90, 90s, 1h30m, 1:30:00 or 2-12:00:00", name, text)
	}
	return duration, nil
}
