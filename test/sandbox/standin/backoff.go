package standin

import (
	"errors"
	"time"
)

var errBackingOff = errors.New("backing off")

// backOff is the pause after a failed reconciliation. As the real gardenlet's, it doubles from 5 ms to 1,000 s, and a new
// generation of the Seed ends it. So does a new script.
type backOff struct {
	pause         time.Duration
	until         time.Time
	generation    int64
	scriptChanged <-chan struct{}
}

// after returns the pause that follows one more failure.
func (b backOff) after(generation int64, scriptChanged <-chan struct{}) backOff {
	pause := min(max(2*b.pause, 5*time.Millisecond), 1000*time.Second)
	return backOff{pause: pause, until: time.Now().Add(pause), generation: generation, scriptChanged: scriptChanged}
}

func (b backOff) holds(generation int64) bool {
	select {
	case <-b.scriptChanged:
		return false
	default:
		return generation == b.generation && time.Now().Before(b.until)
	}
}
