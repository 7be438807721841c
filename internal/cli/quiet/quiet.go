// Package quiet discards the standard log, to which Helm and a metrics library of Gardener's write.
//
// The latter does so while it is initialized. Go initializes packages in the order of their paths, each once its imports
// are ready, so this one comes right after log, and before net/http, which that library needs. It must import no more.
package quiet

import (
	"io"
	"log"
)

func init() { log.SetOutput(io.Discard) }
