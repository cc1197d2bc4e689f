package study

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// Each pattern also matches a whole string, so that nothing within one is removed.
var (
	stringOrComment       = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*(?s:.*?)\*/`)
	stringOrTrailingComma = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|,\s*[\]}]`)
)

// standardizeJSON removes comments and trailing commas, and keeps the line numbers.
func standardizeJSON(text []byte) []byte {
	text = stringOrComment.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return append(bytes.Repeat([]byte("\n"), countNewlines(match)), ' ')
	})
	return stringOrTrailingComma.ReplaceAllFunc(text, func(match []byte) []byte { return bytes.TrimPrefix(match, []byte(",")) })
}

// parseJSON returns JSON as the tree that YAML would give. The YAML library itself
// rejects some JSON: tabs, surrogate pairs, and a line break before a colon.
func parseJSON(text []byte) (*yaml.Node, error) {
	if !jsontext.Value(text).IsValid() {
		text = standardizeJSON(text)
	}
	// member.members reports a duplicate name, with both lines.
	decoder := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	document := new(yaml.Node)
	ancestors, line := []*yaml.Node{document}, 1
	for {
		offset := decoder.InputOffset()
		token, err := decoder.ReadToken()
		if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return nil, input.Errorf("line %d: invalid JSON: %v", 1+countNewlines(text[:syntaxErr.ByteOffset]), syntaxErr.Err)
		}
		if errors.Is(err, io.EOF) && len(document.Content) == 1 {
			return document.Content[0], nil
		}
		if err != nil {
			return nil, input.Errorf("it has %d JSON values; a file holds one study", len(document.Content))
		}
		line += countNewlines(text[offset:decoder.InputOffset()])
		parent, node := ancestors[len(ancestors)-1], &yaml.Node{Kind: yaml.ScalarNode, Line: line, Value: token.String()}
		switch token.Kind() {
		case jsontext.KindEndObject, jsontext.KindEndArray:
			ancestors = ancestors[:len(ancestors)-1]
			continue
		case jsontext.KindBeginObject:
			node.Kind, node.Value, ancestors = yaml.MappingNode, "", append(ancestors, node)
		case jsontext.KindBeginArray:
			node.Kind, node.Value, ancestors = yaml.SequenceNode, "", append(ancestors, node)
		case jsontext.KindNull:
			node.Tag = "!!null"
		}
		parent.Content = append(parent.Content, node)
	}
}
