package node

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Log returns what all pods have logged, to explain a failed test.
func (n *Node) Log() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(n.log, "\n")
}

func (w *worker) startLog() {
	w.node.mu.Lock()
	defer w.node.mu.Unlock()
	w.lines = []string{}
}

func (w *worker) endLog() {
	w.node.mu.Lock()
	defer w.node.mu.Unlock()
	w.previousLines = w.lines
}

func (w *worker) logLine(line string) {
	w.node.mu.Lock()
	defer w.node.mu.Unlock()
	w.lines = append(w.lines, line)
	w.node.log = append(w.node.log, fmt.Sprintf("%s %s: %s", time.Now().Format("15:04:05.000"), w.pod.Name, line))
}

func (n *Node) serveLog(out http.ResponseWriter, req *http.Request) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, w := range n.pods {
		if w.pod.Namespace != req.PathValue("namespace") || w.pod.Name != req.PathValue("pod") {
			continue
		}
		lines := w.lines
		if req.FormValue("previous") == "true" {
			lines = w.previousLines
		}
		if lines == nil {
			http.Error(out, fmt.Sprintf("pod %q has no such log", w.pod.Name), http.StatusBadRequest)
			return
		}
		if tail, err := strconv.Atoi(req.FormValue("tailLines")); err == nil {
			lines = lines[max(0, len(lines)-tail):]
		}
		for _, line := range lines {
			_, _ = fmt.Fprintln(out, line)
		}
		return
	}
	http.NotFound(out, req)
}
