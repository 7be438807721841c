// Package quiet keeps libraries from acting on their own while they are initialized. It discards the standard log, to
// which Helm and a metrics library of Gardener's write, and hides the variables by which Gardener's list of images would
// change, or panic.
//
// Go initializes packages in the order of their paths, each once its imports are ready, so this one comes right after
// log, and before net/http, which those libraries need. It must import no more.
package quiet

import (
	"io"
	"log"
	"os"
)

func init() {
	log.SetOutput(io.Discard)
	_ = os.Unsetenv("IMAGEVECTOR_OVERWRITE")
	_ = os.Unsetenv("IMAGEVECTOR_OVERWRITE_CHARTS")
}
