package study

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lockstep-mcmc/lockstep/engine/input"
)

// readDocument parses a study file, and returns its root.
func readDocument(text []byte) (member, error) {
	text, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return member{}, input.Errorf("%v", err)
	}
	text = normalizeSpaces(removeFence(text))
	var root *yaml.Node
	var jsonErr error
	if jsonPrefix.Match(text) {
		root, jsonErr = parseJSON(text)
	}
	if root == nil { // YAML's flow style can begin as JSON does
		root, err = parseYAML(text)
	}
	switch {
	case err != nil && jsonErr != nil:
		return member{}, jsonErr
	case err != nil:
		return member{}, err
	}
	return member{line: root.Line, node: root}, nil
}

var (
	jsonPrefix   = regexp.MustCompile(`^\s*(\{\s*["/]|/[/*])`)
	openingFence = regexp.MustCompile("^(\\s*)(?:```|~~~)[^\r\n]*")
	// structuralSpaces matches a quoted string with the spaces after it, or the spaces
	// that indent a line, follow punctuation or precede a comment.
	structuralSpaces = regexp.MustCompile(`(?m)("(?:[^"\\\n]|\\.)*"|'[^'\n]*')\pZ*|(?:^|[:,\[\]{}-])\pZ+|\pZ+#`)
	version12        = regexp.MustCompile(`^((?:\s|#.*)*%YAML[ \t]+1\.)2`)
)

// removeFence removes a Markdown fence around the whole text, and keeps its line numbers.
func removeFence(text []byte) []byte {
	if !openingFence.Match(text) {
		return text
	}
	return bytes.TrimRight(bytes.TrimRightFunc(openingFence.ReplaceAll(text, []byte("$1")), unicode.IsSpace), "`~")
}

// normalizeSpaces replaces no-break and other non-ASCII spaces, except within values.
// YAML would read an indenting one as part of a key, and so nest the key wrongly.
func normalizeSpaces(text []byte) []byte {
	isOtherSpace := func(r rune) bool { return r > unicode.MaxASCII && unicode.Is(unicode.Zs, r) }
	if !bytes.ContainsFunc(text, isOtherSpace) {
		return text
	}
	return structuralSpaces.ReplaceAllFunc(text, func(match []byte) []byte {
		quotedLength := bytes.LastIndexAny(match, `"'`) + 1
		return append(match[:quotedLength:quotedLength], bytes.Map(func(r rune) rune {
			if isOtherSpace(r) {
				return ' '
			}
			return r
		}, match[quotedLength:])...)
	})
}

func parseYAML(text []byte) (root *yaml.Node, _ error) {
	// The library rejects a 1.2 directive. The versions differ in the types of scalars,
	// which are read here as text.
	text = version12.ReplaceAll(text, []byte("${1}1"))
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, input.Errorf("it is empty; a study has defaults, a grid or cases")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainYAMLError(text, err)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, input.Errorf("line %d: a second document begins; a file holds one study", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

// yamlMistakes are the likely causes of a syntax error that the library does not name.
var yamlMistakes = []struct {
	pattern *regexp.Regexp
	message string
}{
	{regexp.MustCompile("(?m)^ *(```|~~~)"), "is a Markdown fence; remove it and any text outside it"},
	{regexp.MustCompile(`(?m)^ *\t`), "is indented with a tab; YAML needs spaces"},
	{regexp.MustCompile(`(?m)^ *(//|/\*)`), "has a // or /* comment; a YAML comment begins with #"},
	{regexp.MustCompile(`(?m)^[ -]*[\w-]+(:[^\s:]| *=)`), `has no ": " after its key; write "key: value"`},
}

func explainYAMLError(text []byte, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	for _, mistake := range yamlMistakes {
		if match := mistake.pattern.FindIndex(text); match != nil {
			return input.Errorf("%s (line %d %s)", message, 1+countNewlines(text[:match[0]]), mistake.message)
		}
	}
	return input.Errorf("%s (it must be YAML or JSON, in UTF-8)", message)
}

func countNewlines(text []byte) int { return bytes.Count(text, []byte("\n")) }
