package failure

import (
	"errors"
	"fmt"
	"strings"
)

// Group collects the errors of many sources, such as the seeds of a fleet, so that each message is said once.
type Group struct {
	distinct []error
	sources  map[string][]string
}

// Add ignores a nil error.
func (g *Group) Add(source string, err error) {
	if err == nil {
		return
	}
	if g.sources == nil {
		g.sources = map[string][]string{}
	}
	if g.sources[err.Error()] == nil {
		g.distinct = append(g.distinct, err)
	}
	g.sources[err.Error()] = append(g.sources[err.Error()], source)
}

// Err has the kind and the remedy of the first error, or is nil.
func (g *Group) Err() error {
	var errs []error
	for _, err := range g.distinct {
		errs = append(errs, fmt.Errorf("%s: %w", Some(g.sources[err.Error()]), err))
	}
	return errors.Join(errs...)
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const shown = 5
	if len(names) <= shown+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
