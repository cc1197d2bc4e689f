package study

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-mcmc/lockstep/engine/job"
	"github.com/lockstep-mcmc/lockstep/engine/study/results"
)

// expander turns the parts of a study file into cases.
type expander struct {
	dir        string
	seed       uint64
	replicates int
	defaults   []setting
	grids      []grid

	options map[job.Command]map[string]job.Option // of the commands in the file
	seen    map[[2]string]bool                    // IDs with names
	study   Study
}

func (e *expander) read(top member) error {
	members, err := top.members()
	if err != nil {
		return err
	}
	var listed []grid
	for _, m := range members {
		switch m.key {
		case "seed":
			err = e.readSeed(m)
		case "replicates":
			err = e.readReplicates(m)
		case "defaults":
			e.defaults, err = m.settings()
		case "grid":
			e.grids, err = readGrids(m, member.grid)
		case "cases":
			listed, err = readGrids(m, member.point)
		case "name", "description": // for the file's readers
		default:
			err = m.refuse("unknown key; a study has seed, replicates, defaults, grid and cases, and options go under the last three")
		}
		if err != nil {
			return err
		}
	}
	e.grids = append(e.grids, listed...)
	if e.grids == nil && e.defaults == nil {
		return top.refuse("there is nothing to run; a study has defaults, a grid or cases")
	}
	if e.grids == nil {
		e.grids = []grid{{member: top}}
	}
	size := 0.0
	for _, g := range e.grids {
		size += g.size() * float64(e.replicates)
	}
	if size > MaxCases {
		return top.refuse("the study has %.0f cases, counting replicates; at most %d are allowed", size, MaxCases)
	}
	return nil
}

func (e *expander) readSeed(m member) error {
	s, err := m.setting()
	if err != nil {
		return err
	}
	j, err := job.Spec{Command: job.TV, Options: map[string]job.Value{"seed": s.text}}.Parse()
	if err != nil {
		return m.refuse("%v", err)
	}
	e.seed, _ = j.Seed()
	return nil
}

func (e *expander) readReplicates(m member) error {
	s, err := m.setting()
	count, ok := s.text.Number()
	if err == nil && (!ok || count < 1 || count > MaxCases || count != math.Trunc(count)) {
		return m.refuse("it is %q; it must be a whole number from 1 to %d", s.text, MaxCases)
	}
	e.replicates = int(count)
	return err
}

func (e *expander) expand() (*Study, error) {
	if err := e.checkKeys(); err != nil {
		return nil, err
	}
	for _, g := range e.grids {
		for point := range g.points() {
			if err := e.add(g.member, point); err != nil {
				return nil, err
			}
		}
	}
	return &e.study, nil
}

func valueOf(settings []setting, key string) (setting, bool) {
	at := slices.IndexFunc(settings, func(s setting) bool { return s.key == key })
	if at < 0 {
		return setting{}, false
	}
	return settings[at], true
}

func commandOf(s setting) job.Command {
	return job.Command(cmp.Or(strings.Join(strings.Fields(strings.ToLower(string(s.text))), " "), string(job.TV)))
}

// checkKeys refuses a key that none of the commands which it reaches takes.
func (e *expander) checkKeys() error {
	var all []job.Command
	for _, g := range e.grids {
		usual, _ := valueOf(e.defaults, "command")
		chosen, keys := []setting{usual}, make([]setting, len(g.axes))
		for i, axis := range g.axes {
			if keys[i] = axis[0]; axis[0].key == "command" {
				chosen = axis
			}
		}
		var commands []job.Command
		for _, s := range chosen {
			if err := e.learn(s); err != nil {
				return err
			}
			commands = append(commands, commandOf(s))
		}
		if err := e.checkTaken(keys, commands); err != nil {
			return err
		}
		all = append(all, commands...)
	}
	return e.checkTaken(e.defaults, all)
}

const commandForms = "tv, exact, bound or couple, or tv or exact followed by hypercube, shuffle or matrix"

// learn notes the options of the command that a setting names.
func (e *expander) learn(s setting) error {
	command := commandOf(s)
	if e.options[command] != nil {
		return nil
	}
	if command.Options() == nil || strings.HasPrefix(string(command), "sample") {
		return s.refuse("it is %q; it must be %s", s.text, commandForms)
	}
	e.options[command] = map[string]job.Option{}
	for _, option := range command.Options() {
		e.options[command][option.Name] = option
	}
	return nil
}

func (e *expander) checkTaken(settings []setting, commands []job.Command) error {
	for _, s := range settings {
		if s.key != "command" && s.key != "name" && !slices.ContainsFunc(commands, func(c job.Command) bool { return e.takes(c, s.key) }) {
			return s.refuse("unknown key; %s", advice(s.key, commands[0]))
		}
	}
	return nil
}

// advice says what to write instead of a key that the command does not take.
func advice(key string, command job.Command) string {
	if key == "replicates" {
		return "replicates belongs at the top of the file"
	}
	var names []string
	for _, option := range command.Options() {
		if names = append(names, option.Name); option.Name == "a" {
			names = append(names, "a1, a2, …")
		}
	}
	return fmt.Sprintf("%s takes %s, and a case has a name and a command, which also chooses the chain, as in \"command: tv hypercube\"",
		command, strings.Join(names, ", "))
}

// shapeKey matches the keys a1, a2, … of single shapes.
var shapeKey = regexp.MustCompile(`^a[1-9][0-9]{0,8}$`)

func (e *expander) takes(command job.Command, key string) bool {
	if _, ok := e.options[command][key]; ok {
		return true
	}
	return shapeKey.MatchString(key) && e.takes(command, "a")
}

// maxCost, about thirty years, keeps every guess finite.
const maxCost = 1e9

// add appends the replicates of one point.
func (e *expander) add(origin member, point []setting) error {
	both := slices.Concat(point, e.defaults)
	chosen, _ := valueOf(both, "command")
	command := commandOf(chosen)
	settings, varied := e.settingsOf(command, point)
	c := Case{Command: string(command), Varied: varied}
	given, _ := valueOf(both, "name")
	c.Name = cmp.Or(string(given.text), nameOf(command, varied))

	spec, j, err := e.parse(command, settings)
	if err != nil {
		culprit := blame(err, settings, origin)
		if kind := e.options[command][culprit.key].Kind; kind != job.Duration && kind != job.Name && guessedRange.MatchString(culprit.node.Value) {
			return culprit.refuse("it is %q; %s", culprit.node.Value, rangeForms+", under a key of the grid")
		}
		return culprit.refuse("%v (in the case %q)", err, c.Name)
	}
	if c.Options, err = json.Marshal(spec.Options); err != nil {
		return err
	}
	if j.InputFile() != "" {
		c.Dir = e.dir
	}
	// Shards divide the cases by their costs, so the last bits must not matter.
	c.Cost, _ = strconv.ParseFloat(strconv.FormatFloat(min(j.Cost(), maxCost), 'g', 2, 64), 64)
	c.Divisible = j.Simulates() && j.TimeLimit() == 0

	key, replicates := j.Key(), 1
	if j.Simulates() {
		replicates = e.replicates
	}
	for c.Replicate = 1; c.Replicate <= replicates; c.Replicate++ {
		switch own, drawn := j.Seed(); {
		case !j.Simulates():
		case drawn:
			c.Seed = seedOf(key, e.seed, c.Replicate)
		case c.Replicate == 1:
			c.Seed = own
		default:
			c.Seed = seedOf(key, own, c.Replicate)
		}
		if c.ID = idOf(key, c.Seed); !e.seen[[2]string{c.ID, c.Name}] {
			e.seen[[2]string{c.ID, c.Name}] = true
			e.study.Cases = append(e.study.Cases, c)
		}
	}
	return nil
}

// settingsOf returns what the command takes of a point, followed by the defaults
// that the point neither replaces nor excludes.
func (e *expander) settingsOf(command job.Command, point []setting) (settings []setting, varied results.Fields) {
	options := e.options[command]
	for _, s := range point {
		if !e.takes(command, s.key) {
			continue
		}
		if s.unset {
			if _, usual := valueOf(e.defaults, s.key); usual { // or it would look like a case that keeps the default
				varied = append(varied, results.Field{Name: s.key, Value: results.Text("")})
			}
			continue
		}
		if number, _ := s.text.Number(); s.spaced && options[s.key].Kind == job.Count {
			s.text = job.Value(strconv.FormatFloat(math.Round(number), 'f', 0, 64))
		}
		settings, varied = append(settings, s), append(varied, results.Field{Name: s.key, Value: shown(s.text)})
	}
	own := settings
	for _, s := range e.defaults {
		_, replaced := valueOf(point, s.key)
		excluded := slices.ContainsFunc(own, func(o setting) bool {
			_, oneShape := o.text.Number()
			return options[o.key].Excludes(options[s.key]) || o.key == "a" && !oneShape && shapeKey.MatchString(s.key)
		})
		if !s.unset && !replaced && !excluded && e.takes(command, s.key) {
			settings = append(settings, s)
		}
	}
	return settings, varied
}

// digitString matches corners and seeds whose digits a number would lose.
var digitString = regexp.MustCompile(`^(0[0-9]+|[0-9]{16,})$`)

// shown is a varied value as results give it. A long one, such as a matrix, is cut
// and ends in its digest, since every row of the curves repeats it.
func shown(text job.Value) results.Value {
	const longest, kept = 1000, 40
	if len(text) > longest {
		return results.Text(fmt.Sprintf("%.*s… %.12s", kept, text, digest([]byte(text))))
	}
	if number, ok := text.Number(); ok && !digitString.MatchString(string(text)) {
		return results.Value{Number: number}
	}
	if len(text) > 2 && text[0] == '[' && text[1] != '[' && text[len(text)-1] == ']' {
		text = text[1 : len(text)-1]
	}
	return results.Text(string(text))
}

func nameOf(command job.Command, varied results.Fields) string {
	words := []string{string(command)}
	for _, field := range varied {
		words = append(words, field.Name+"="+cmp.Or(field.String(), "null"))
	}
	return strings.Join(words, " ")
}

// parse checks a case. Single shapes replace those that a and depth give.
func (e *expander) parse(command job.Command, settings []setting) (job.Spec, *job.Job, error) {
	spec := job.Spec{Command: command, Options: map[string]job.Value{}, Dir: e.dir}
	var single []setting
	for _, s := range settings {
		if _, ok := e.options[command][s.key]; ok {
			spec.Options[s.key] = s.text
		} else {
			single = append(single, s)
		}
	}
	if single != nil {
		shapes, err := shapesOf(spec, single)
		if err != nil {
			return spec, nil, err
		}
		spec.Options["a"] = shapes
	}
	j, err := spec.Parse()
	return spec, j, err
}

// blame finds the setting that an error names first.
func blame(err error, settings []setting, otherwise member) member {
	for _, word := range words.FindAllString(err.Error(), -1) {
		if s, ok := valueOf(settings, word); ok {
			return s.member
		}
		if s, ok := valueOf(settings, "a"); ok && shapeKey.MatchString(word) {
			return s.member
		}
		if word == "is" || word == "must" { // the rest describes what is allowed
			break
		}
	}
	if s, ok := valueOf(settings, "file"); ok && strings.HasPrefix(err.Error(), string(s.text)) {
		return s.member
	}
	return otherwise
}

var words = regexp.MustCompile(`[a-z][a-z0-9-]*`)
