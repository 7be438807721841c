package cli

import (
	"regexp"
	"strings"
)

// longestComment keeps a result within what GitHub takes for a comment, with room for what a pipeline adds.
const longestComment = 60_000

// markdown is a result for a comment on a pull request. Whatever may be a user's text stands in it as code, where no
// character has a meaning and no name notifies anyone.
type markdown struct {
	blocks  []string
	size    int
	pending strings.Builder
}

func (m *markdown) add(block string) {
	m.flush()
	m.blocks, m.size = append(m.blocks, block), m.size+len(block)
}

// flush makes a block of the lines so far.
func (m *markdown) flush() {
	text := strings.Trim(m.pending.String(), "\n")
	if m.pending.Reset(); text != "" {
		text = head(text, max(longestComment-m.size, len(ellipsis)))
		fence := fenceFor(text, 3)
		m.add(fence + "text\n" + text + "\n" + fence)
	}
}

func (m *markdown) table(rows [][]cell) {
	m.flush()
	var table strings.Builder
	for n, row := range rows {
		if m.size+table.Len() > longestComment {
			table.WriteString("| " + ellipsis + " |\n")
			break
		}
		for _, c := range row {
			table.WriteString("| " + strings.ReplaceAll(escaped(head(c.text, 300)), "|", `\|`) + " ")
		}
		if table.WriteString("|\n"); n == 0 {
			table.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	m.add(strings.TrimSuffix(table.String(), "\n"))
}

func (m *markdown) close() []byte {
	m.flush()
	return []byte(strings.Join(m.blocks, "\n\n") + "\n")
}

var (
	harmless  = regexp.MustCompile(`^([a-zA-Z0-9 ,-]|\.\d)*$`)
	backticks = regexp.MustCompile("`+")
)

// escaped makes one line a span of code, unless it has nothing that could be taken for markup or a link.
func escaped(line string) string {
	if harmless.MatchString(line) {
		return line
	}
	fence := fenceFor(line, 1)
	return fence + " " + line + " " + fence
}

func fenceFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
