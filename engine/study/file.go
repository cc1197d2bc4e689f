package study

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lockstep-mcmc/lockstep/engine/input"
	"github.com/lockstep-mcmc/lockstep/engine/job"
)

// member is one key of a mapping in a study file.
type member struct {
	path string // as in grid.x
	key  string
	line int
	node *yaml.Node
}

// refuse returns an error that gives the member's line and key.
func (m member) refuse(format string, args ...any) error {
	return input.Errorf("line %d: %s%s", m.line, strings.TrimPrefix(m.path+": ", ": "), fmt.Sprintf(format, args...))
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// members returns the keys of a mapping in order, followed by those that it
// merges in with "<<". An empty value has none.
func (m member) members() ([]member, error) { return m.membersBeyond(map[*yaml.Node]bool{}) }

func (m member) membersBeyond(seen map[*yaml.Node]bool) (own []member, err error) {
	const maxKeys = 1000
	if isNull(m.node) || seen[m.node] {
		return nil, nil
	}
	if m.node.Kind != yaml.MappingNode || len(m.node.Content) > 2*maxKeys {
		return nil, m.refuse("expected keys with values, such as {x: 2, b: 3}, with a space after each colon")
	}
	seen[m.node] = true
	var merged []member
	for pair := range slices.Chunk(m.node.Content, 2) {
		key := strings.ToLower(strings.TrimSpace(resolved(pair[0]).Value))
		key = strings.ReplaceAll(strings.TrimLeft(key, "-"), "_", "-")
		visibleKey := strings.Trim(strconv.Quote(key), `"`) // escapes a zero-width character
		next := member{strings.TrimPrefix(m.path+"."+visibleKey, "."), key, pair[0].Line, resolved(pair[1])}
		if first, ok := find(own, key); ok {
			return nil, next.refuse("it is already given in line %d", first.line)
		}
		if pair[0].Tag != "!!merge" {
			own = append(own, next)
			continue
		}
		next.path = m.path
		for _, source := range next.items() {
			source.path = m.path
			more, err := source.membersBeyond(seen)
			if err != nil {
				return nil, err
			}
			merged = append(merged, more...)
		}
	}
	for _, next := range merged {
		if _, ok := find(own, next.key); !ok {
			own = append(own, next)
		}
	}
	return own, nil
}

func find(members []member, key string) (member, bool) {
	for _, m := range members {
		if m.key == key {
			return m, true
		}
	}
	return member{}, false
}

// items returns the items of a list, or any other value as the only item.
func (m member) items() []member {
	if m.node.Kind != yaml.SequenceNode {
		return []member{m}
	}
	items := make([]member, len(m.node.Content))
	for i, node := range m.node.Content {
		items[i] = member{m.path, m.key, node.Line, resolved(node)}
	}
	return items
}

// setting is one value of one option.
type setting struct {
	member
	text   job.Value
	unset  bool // an explicit null, which takes back a default
	spaced bool // one of a range's evenly spaced values, which a count may round
}

// setting reads a value as it is written, leaving its meaning to package job.
func (m member) setting() (setting, error) {
	switch {
	case isNull(m.node) && m.node.Value == "" && strings.ContainsAny(m.key, ":="):
		return setting{}, m.refuse(`the value is missing; write "key: value", with a space after the colon`)
	case isNull(m.node) && m.node.Value == "":
		return setting{}, m.refuse("the value is missing")
	case isNull(m.node):
		return setting{member: m, unset: true}, nil
	}
	var text strings.Builder
	if !writeValue(&text, m.node, 0) {
		return setting{}, m.refuse("expected a number, a word or a list; a range belongs directly under a key of the grid")
	}
	value := strings.TrimSpace(text.String())
	if basePrefix.MatchString(value) && !slices.Contains(labelKeys, m.key) {
		if number, err := strconv.ParseUint(value, 0, 64); err == nil {
			value = strconv.FormatUint(number, 10)
		}
	}
	return setting{member: m, text: job.Value(value)}, nil
}

// basePrefix matches a hexadecimal, octal or binary integer. As in YAML 1.2, 010 is decimal.
var basePrefix = regexp.MustCompile(`^0[xXoObB]`)

// labelKeys are the keys whose value can be a label that only looks like a number.
var labelKeys = []string{"name", "file", "start", "versus"}

// writeValue writes a scalar, a list or a list of rows. Aliases could make it endless.
func writeValue(text *strings.Builder, node *yaml.Node, depth int) bool {
	if node = resolved(node); node.Kind == yaml.ScalarNode {
		text.WriteString(node.Value)
		return text.Len() <= MaxFileSize
	}
	if node.Kind != yaml.SequenceNode || depth == 2 {
		return false
	}
	text.WriteByte('[')
	for i, item := range node.Content {
		if i > 0 {
			text.WriteByte(',')
		}
		if !writeValue(text, item, depth+1) {
			return false
		}
	}
	text.WriteByte(']')
	return true
}

// settings reads a mapping from options to values.
func (m member) settings() ([]setting, error) {
	members, err := m.members()
	settings := make([]setting, len(members))
	for i := 0; i < len(members) && err == nil; i++ {
		settings[i], err = members[i].setting()
	}
	return settings, err
}
