package chart

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/gardener/gardener/pkg/utils"
	"sigs.k8s.io/yaml"
)

// escrow keeps text away from templates that would paste it into YAML unquoted. The chart sees a token in its place,
// and the text returns once the output is parsed. A token is a hash of its text, so a name or a checksum that the chart
// derives from it still follows the content. Text that is safe where it goes passes as it is, so that the chart's
// hashes are those of a plain `helm install`.
type escrow struct {
	usages  map[string]usage
	texts   map[string]string // by token
	numbers map[string]int64  // by token: those too large for the floats that Helm makes of all numbers
}

func newEscrow(usages map[string]usage) *escrow {
	return &escrow{usages: usages, texts: map[string]string{}, numbers: map[string]int64{}}
}

var (
	tokenPattern = regexp.MustCompile(`text[0-9a-f]{32}`)
	wordPattern  = regexp.MustCompile(`^[A-Za-z0-9/][\w./:@+=-]*$`)
)

// deposit returns a copy of the chart's values with tokens in place of unsafe text.
func (e *escrow) deposit(values tree) tree {
	return e.depositAt("", false, values).(tree)
}

func (e *escrow) depositAt(path string, inCopy bool, value any) any {
	use, named := e.usages[path]
	inCopy = inCopy || use.copied
	switch value := value.(type) {
	case string:
		switch {
		case use.encoded && isPrintable(value),
			use.block && isBlock(value),
			inCopy && !named && (isBlock(value) || isPrintable(value) && !strings.HasSuffix(value, "\n")),
			value == "":
			return value
		case use.block:
			return e.token(value)
		}
		return e.word(value)
	case int64:
		if -1<<53 <= value && value <= 1<<53 {
			return value
		}
		token := e.token(fmt.Sprint("number ", value))
		e.texts[token], e.numbers[token] = fmt.Sprint(value), value
		return token
	case []any:
		result := make([]any, len(value))
		for i, item := range value {
			result[i] = e.depositAt(path+"[]", inCopy, item)
		}
		return result
	case tree:
		result := make(tree, len(value))
		for key, item := range value {
			result[e.word(key)] = e.depositAt(strings.TrimPrefix(path+"."+key, "."), inCopy, item)
		}
		return result
	default:
		return value
	}
}

// word returns text if YAML reads it back as the same string wherever it stands, and else a token.
func (e *escrow) word(text string) string {
	var parsed any
	if wordPattern.MatchString(text) && !tokenPattern.MatchString(text) &&
		yaml.Unmarshal([]byte(text), &parsed) == nil && parsed == text {
		return text
	}
	return e.token(text)
}

func (e *escrow) token(text string) string {
	token := "text" + utils.ComputeSHA256Hex([]byte(text))[:32]
	e.texts[token] = text
	return token
}

// isPrintable reports whether text survives Helm's own handling of values and output.
func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) &&
		!strings.Contains(text, "<no value>") && !tokenPattern.MatchString(text)
}

// isBlock reports whether text reads back unchanged from below a YAML "|".
func isBlock(text string) bool {
	return isPrintable(text) && text == strings.TrimSpace(text)+"\n" && text != "\n"
}

// restore returns a copy of parsed output with the texts back in place.
func (e *escrow) restore(output tree) tree {
	if len(e.texts) == 0 {
		return output
	}
	return rewriteText(output, e.restoreValue, e.restoreText).(tree)
}

func (e *escrow) restoreValue(output string) any {
	if number, ok := e.numbers[output]; ok {
		return number
	}
	return e.restoreText(output)
}

func (e *escrow) restoreText(output string) string {
	if text, ok := e.texts[strings.TrimSuffix(output, "\n")]; ok {
		return text // A "|" has added the line break, if there is one.
	}
	return tokenPattern.ReplaceAllStringFunc(output, func(token string) string {
		if text, ok := e.texts[token]; ok {
			return text
		}
		return token
	})
}

// restoreSecret puts back the texts whose tokens the chart has encoded.
func (e *escrow) restoreSecret(data tree) {
	for key, value := range data {
		encoded, _ := value.(string)
		if decoded, err := utils.DecodeBase64(encoded); err == nil && tokenPattern.Match(decoded) {
			data[key] = utils.EncodeBase64([]byte(e.restoreText(string(decoded))))
		}
	}
}
