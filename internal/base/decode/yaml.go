package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
)

// entrySize is what an entry counts for against the size limit, beside its text: about the shortest real line.
const entrySize = 16

var anchor = regexp.MustCompile(`&[\w-]+\s`)

// guess is an unquoted scalar that Kubernetes and Helm read as a number or a boolean, but that does not survive being
// turned back into text: 1.30, 0123, no. Only Conform knows whether that matters.
type guess struct{ value any }

func (g guess) MarshalJSON() ([]byte, error) { return json.Marshal(g.value) }

func parseYAML(text []byte, limit int64) (any, error) {
	// The parser holds every node at once, at some 200 bytes each. Without this, 16 MiB of "0," would take gigabytes.
	maxEntries := limit / entrySize
	if anchor.Match(text) {
		maxEntries /= 3 // An alias bomb shows only after parsing, and must be refused in little time and memory.
	}
	if countEntries(text) > maxEntries {
		if offset := pastMaxDepth(text); offset >= 0 {
			return nil, tooDeep(lineAt(text, offset))
		}
		return nil, failure.Invalid.New("the file has more than the limit of %d YAML entries", maxEntries).
			WithRemedy("Give it as JSON, which has no such limit.")
	}
	root, err := onlyDocument(text)
	if root == nil || err != nil {
		return nil, err
	}
	aliases := expansion{left: limit, sizes: map[*yaml.Node]int64{}}
	if _, err := aliases.measure(root); err != nil {
		return nil, err
	}
	return convert(root, 0)
}

// countEntries bounds the number of map and list entries from above, without parsing.
func countEntries(text []byte) (count int64) {
	for i, char := range text {
		switch char {
		case ',', '[', '{':
			count++
		case ':', '-', '?':
			if i+1 < len(text) && text[i+1] <= ' ' {
				count++
			}
		}
	}
	return count
}

// pastMaxDepth returns where more brackets are open than may be, or -1. It ignores quoting, so it serves only to choose
// the better reason for a refusal.
func pastMaxDepth(text []byte) int {
	depth := 0
	for i, char := range text {
		switch char {
		case '[', '{':
			if depth++; depth > MaxDepth {
				return i
			}
		case ']', '}':
			depth--
		}
	}
	return -1
}

// onlyDocument returns the root of the one document that is not empty, or nil.
func onlyDocument(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err, text)
		case next.Content[0].Tag == "!!null":
		case root != nil:
			return nil, atLine(next.Line, "a second document starts here").WithRemedy("Keep one document in the file.")
		default:
			root = next.Content[0]
		}
	}
}

// syntaxError passes on the parser's message. Only the one about an unknown anchor quotes the input.
func syntaxError(err error, text []byte) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(message, "unknown anchor") {
		return failure.Invalid.New("an alias refers to an anchor that does not exist").
			WithRemedy("Put text that starts with * in quotes.")
	}
	if strings.Contains(message, "exceeded max depth") {
		return failure.Invalid.New("nested deeper than the limit of %d levels", MaxDepth)
	}
	for _, slip := range slips {
		if found := slip.pattern.FindIndex(text); found != nil {
			message += fmt.Sprintf(" (line %d %s)", lineAt(text, found[0]), slip.description)
			break
		}
	}
	return failure.Invalid.New("not valid YAML or JSON: %s", message)
}

// slips are likely causes of a syntax error that are hard to see, or that the parser does not name.
var slips = []struct {
	pattern     *regexp.Regexp
	description string
}{
	{regexp.MustCompile("(?m)^```"), "is a Markdown fence"},
	{regexp.MustCompile(`(?m)^ *\t`), "is indented with a tab, and YAML takes only spaces"},
	{regexp.MustCompile(`(?m)(^ *|[:-])\x{a0}`), "has a no-break space in place of a space"},
}

// expansion works out how much the aliases add to a document, without expanding them.
type expansion struct {
	left  int64
	sizes map[*yaml.Node]int64 // of each anchor that has ended
}

func (e *expansion) measure(node *yaml.Node) (int64, error) {
	if node.Kind == yaml.AliasNode {
		size, ended := e.sizes[node.Alias]
		if !ended {
			return 0, atLine(node.Line, "an alias refers to the anchor that it is part of")
		}
		if e.left -= size; e.left < 0 {
			return 0, atLine(node.Line, "aliases expand the file beyond its size limit")
		}
		return size, nil
	}
	size := int64(entrySize + len(node.Value))
	for _, child := range node.Content {
		childSize, err := e.measure(child)
		if err != nil {
			return 0, err
		}
		size += childSize
	}
	if node.Anchor != "" {
		e.sizes[node] = size
	}
	return size, nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func convert(node *yaml.Node, depth int) (any, error) {
	switch node = resolve(node); {
	case node.Kind == yaml.ScalarNode:
		return convertScalar(node)
	case depth == MaxDepth:
		return nil, tooDeep(node.Line)
	case node.Kind == yaml.MappingNode:
		return convertMap(node, depth)
	}
	list := make([]any, len(node.Content))
	for i, child := range node.Content {
		var err error
		if list[i], err = convert(child, depth+1); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func convertMap(node *yaml.Node, depth int) (map[string]any, error) {
	own := make(map[string]any, len(node.Content)/2)
	var merges *yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		line, key, value := node.Content[i].Line, resolve(node.Content[i]), node.Content[i+1]
		_, seen := own[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			return nil, atLine(line, "a key must be text").WithRemedy("Fill in any {{ template }}, or put it in quotes.")
		case seen, key.Tag == "!!merge" && merges != nil:
			return nil, duplicateKey(line, key.Value)
		case key.Tag == "!!merge":
			merges = resolve(value)
		default:
			var err error
			if own[key.Value], err = convert(value, depth+1); err != nil {
				return nil, err
			}
		}
	}
	if merges == nil {
		return own, nil
	}
	return mergeInto(own, merges, depth)
}

// mergeInto applies a << key: a map's own keys win, then those of the earlier source.
func mergeInto(own map[string]any, merges *yaml.Node, depth int) (map[string]any, error) {
	sources := []*yaml.Node{merges}
	if merges.Kind == yaml.SequenceNode {
		sources = merges.Content
	}
	for _, source := range sources {
		if resolve(source).Kind != yaml.MappingNode {
			return nil, atLine(source.Line, "<< takes a map or a list of maps")
		}
		inherited, err := convertMap(resolve(source), depth)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(inherited, func(key string, _ any) bool { _, taken := own[key]; return taken })
		maps.Copy(own, inherited)
	}
	return own, nil
}

func convertScalar(node *yaml.Node) (any, error) {
	switch node.Tag {
	case "!!null":
		return nil, nil
	case "!!timestamp", "!!binary", "!!merge":
		return node.Value, nil
	case "!!str":
		if node.Style == 0 {
			// Kubernetes and Helm read YAML 1.1, which has more booleans than this parser.
			switch node.Value {
			case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
				return guess{true}, nil
			case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
				return guess{false}, nil
			}
		}
		return node.Value, nil
	case "!!bool":
		if value, err := strconv.ParseBool(node.Value); err == nil {
			return value, nil
		}
	case "!!int", "!!float":
		return convertNumber(node)
	}
	return nil, atLine(node.Line, "the value has a tag that cannot be read").WithRemedy("Put text that starts with ! in quotes.")
}

func convertNumber(node *yaml.Node) (any, error) {
	var whole int64
	if node.Tag == "!!int" && node.Decode(&whole) == nil {
		if strconv.FormatInt(whole, 10) != node.Value {
			return guess{whole}, nil
		}
		return whole, nil
	}
	var number float64
	if node.Decode(&number) != nil || math.IsInf(number, 0) || math.IsNaN(number) {
		return nil, atLine(node.Line, "the value is not a finite number").WithRemedy("Put it in quotes if it is text.")
	}
	if strconv.FormatFloat(number, 'f', -1, 64) != node.Value {
		return guess{number}, nil
	}
	return number, nil
}
