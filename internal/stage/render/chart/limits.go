package chart

import (
	"context"
	"fmt"
	"runtime/metrics"
	"strings"
	"time"
)

// maxGrowth is how much the process may grow during a render. The largest output within the limit on entries takes less.
const maxGrowth = 1 << 30

// withinLimits waits for a render until the context ends or the memory runs away. Nothing can stop a template that
// loops, so the render then goes on until the process exits.
func withinLimits[T any](ctx context.Context, render func() (T, error)) (none T, _ error) {
	var result T
	before, done := memoryInUse(), make(chan error, 1)
	go func() {
		var err error
		result, err = render()
		done <- err
	}()
	for ticks := time.Tick(50 * time.Millisecond); ; {
		select {
		case err := <-done:
			return result, err
		case <-ctx.Done():
			return none, ctx.Err()
		case <-ticks:
			if memoryInUse() > before+maxGrowth {
				return none, fmt.Errorf("its templates take more than %d GiB of memory, so one of them probably loops", maxGrowth>>30)
			}
		}
	}
}

func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}

// shortened keeps a message's start, which names the template, and its end, which has the cause. A template that
// includes itself puts a thousand calls between them.
func shortened(message string) string {
	const kept = 600
	if len(message) > 3*kept {
		message = strings.ToValidUTF8(message[:kept]+" [...] "+message[len(message)-kept:], "")
	}
	return strings.TrimSpace(message)
}
