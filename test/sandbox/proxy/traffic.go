package proxy

import (
	"math/rand/v2"
	"slices"
	"sync"
)

// Fault is a way to spoil a request.
type Fault string

// The faults. A drop closes the connection, or resets the stream alone while other requests await their answers on it.
const (
	NoFault         Fault = ""
	DropBefore      Fault = "dropped before forwarding"
	DropAfter       Fault = "dropped after forwarding"
	EndWatch        Fault = "watch ended"
	TooManyRequests Fault = "answered 429"
	InternalError   Fault = "answered 500"
	Conflict        Fault = "answered 409"
	Forbidden       Fault = "answered 403"
	Unauthorized    Fault = "answered 401"
)

// Traffic records and steers the job's requests, over all the proxies that share it. The zero value is ready.
type Traffic struct {
	mu         sync.Mutex
	requests   Requests
	intercept  func(Request) Fault
	writesLeft int
	afterWrite func()

	// changing is held by each change under way: shared as a rule, alone while AfterWrite counts.
	changing sync.RWMutex
}

// Requests returns the record so far. It waits for the changes under way, so it is complete for a job that was killed.
func (t *Traffic) Requests() Requests {
	t.changing.Lock()
	defer t.changing.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.requests)
}

// Intercept has decide choose the fault of each request from now on. It may block, to hold a request back. Nil ends it.
func (t *Traffic) Intercept(decide func(Request) Fault) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.intercept = decide
}

// AfterWrite calls hook once, when n more writes have persisted and before the job sees the last answer. Until then changes
// pass one at a time, so that exactly n have happened. The hook must not call Requests. A nil hook cancels the count.
func (t *Traffic) AfterWrite(n int, hook func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.writesLeft, t.afterWrite = n, hook
}

// OneInFive is for Intercept: it spoils one request in five, in a sequence that the seed fixes.
func OneInFive(seed uint64) func(Request) Fault {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	return func(r Request) Fault {
		mu.Lock()
		defer mu.Unlock()
		if random.IntN(5) != 0 {
			return NoFault
		}
		faults := []Fault{DropBefore, DropAfter, TooManyRequests, InternalError}
		switch {
		case r.Verb == "watch":
			faults = append(faults, EndWatch, EndWatch)
		case r.Kind != Read:
			faults = append(faults, Conflict)
		}
		return faults[random.IntN(len(faults))]
	}
}

// DropAll is for Intercept: no request arrives.
func DropAll(Request) Fault { return DropBefore }

// admit decides a request's fault, and gives a change its turn, which lasts until done.
func (t *Traffic) admit(r Request) (fault Fault, done func()) {
	t.mu.Lock()
	counting := t.afterWrite != nil
	t.mu.Unlock()

	switch {
	case r.Kind == Read:
		return t.decide(r), func() {}
	case counting:
		// The turn comes first, since the hook may change the fate of the requests that queue behind it.
		t.changing.Lock()
		return t.decide(r), t.changing.Unlock
	default:
		fault = t.decide(r)
		t.changing.RLock()
		return fault, t.changing.RUnlock
	}
}

func (t *Traffic) decide(r Request) Fault {
	t.mu.Lock()
	intercept := t.intercept
	t.mu.Unlock()
	if intercept == nil {
		return NoFault
	}
	return intercept(r)
}

func (t *Traffic) record(r Request) {
	var hook func()
	t.mu.Lock()
	t.requests = append(t.requests, r)
	if r.Persisted() && t.afterWrite != nil {
		if t.writesLeft--; t.writesLeft <= 0 {
			hook, t.afterWrite = t.afterWrite, nil
		}
	}
	t.mu.Unlock()
	if hook != nil {
		hook()
	}
}
