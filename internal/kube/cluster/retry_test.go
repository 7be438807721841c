package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// All of these tests run on the fake clock of testing/synctest.

type answer func(*http.Request) (*http.Response, error)

func status(code int, body string, header ...string) answer {
	return func(*http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		for pair := range slices.Chunk(header, 2) {
			recorder.Header().Set(pair[0], pair[1])
		}
		recorder.WriteHeader(code)
		recorder.Body.WriteString(body)
		return recorder.Result(), nil
	}
}

func fails(err error) answer { return func(*http.Request) (*http.Response, error) { return nil, err } }

func breaksOff(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))}, nil
}

func silence(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

var (
	success = status(http.StatusOK, "done")
	refused = fails(syscall.ECONNREFUSED)
)

// server gives its answers in turn, and then repeats the last.
type server struct {
	answers []answer
	bodies  []string
	times   []time.Time
}

func answering(answers ...answer) *server { return &server{answers: answers} }

func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	s.bodies, s.times = append(s.bodies, string(body)), append(s.times, time.Now())
	return s.answers[min(len(s.bodies), len(s.answers))-1](request)
}

// send makes one request through the retries, and gives the status of the last answer.
func (s *server) send(ctx context.Context, method, query string) (int, error) {
	request, err := http.NewRequestWithContext(ctx, method, "https://seed.invalid/api/v1/secrets?"+query, strings.NewReader("content"))
	if err != nil {
		return 0, err
	}
	response, err := (&retrying{next: s, side: object.Seed, retryFor: longOutage}).RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.Header.Get("Retry-After") != "" {
		return 0, errors.New("client-go would retry this answer again")
	}
	return response.StatusCode, nil
}

func wantUnreachable(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || failure.Of(err).Kind != failure.Unreachable || !strings.Contains(err.Error(), "the seed cluster at seed.invalid "+text) {
		t.Errorf("got %v, want that the seed cluster %s", err, text)
	}
}

func TestWhatIsRetried(t *testing.T) {
	conflict := status(http.StatusConflict, "")
	for name, c := range map[string]struct {
		method  string
		mark    func(context.Context) context.Context
		answers []answer

		requests, status int
		unreachable      string
	}{
		"a success":                    {answers: []answer{success}, requests: 1, status: 200},
		"a missing object":             {answers: []answer{status(404, "")}, requests: 1, status: 404},
		"a denial":                     {answers: []answer{status(403, "")}, requests: 1, status: 403},
		"an invalid object":            {answers: []answer{status(422, "")}, requests: 1, status: 422},
		"passing faults of every kind": {answers: []answer{refused, breaksOff, status(429, ""), status(503, ""), success}, requests: 5, status: 200},
		"a lasting internal error":     {answers: []answer{status(500, "")}, requests: attempts, status: 500},
		"lasting throttling":           {answers: []answer{status(429, "", "Retry-After", "1")}, requests: attempts, status: 429},
		"a gateway with no server":     {answers: []answer{status(502, "")}, requests: attempts, unreachable: "is unreachable"},
		"credentials that renew":       {answers: []answer{status(401, ""), success}, requests: 2, status: 200},
		"credentials that do not":      {answers: []answer{status(401, "")}, requests: 2, unreachable: "rejects the credentials"},
		"an untrusted certificate": {
			answers: []answer{fails(&tls.CertificateVerificationError{Err: errors.New("unknown CA")})}, requests: 1, unreachable: "is unreachable",
		},
		"a caller that retries by itself": {mark: WithoutWaiting, answers: []answer{refused}, requests: 1, unreachable: "is unreachable"},

		"the conflict of an apply":            {method: http.MethodPatch, answers: []answer{conflict, success}, requests: 2, status: 200},
		"the conflict of a conditional patch": {method: http.MethodPatch, mark: Conditional, answers: []answer{conflict}, requests: 1, status: 409},
		"the conflict of an update":           {method: http.MethodPut, answers: []answer{conflict}, requests: 1, status: 409},
		"the conflict of a delete":            {method: http.MethodDelete, answers: []answer{conflict}, requests: 1, status: 409},
		"a name that is taken": {
			method: http.MethodPost, answers: []answer{status(409, `{"reason":"AlreadyExists"}`)}, requests: 1, status: 409,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, s := t.Context(), answering(c.answers...)
				if c.mark != nil {
					ctx = c.mark(ctx)
				}
				got, err := s.send(ctx, c.method, "")
				if c.unreachable != "" {
					wantUnreachable(t, err, c.unreachable)
				} else if err != nil || got != c.status {
					t.Errorf("got %d and %v, want %d", got, err, c.status)
				}
				if !slices.Equal(s.bodies, slices.Repeat([]string{"content"}, c.requests)) {
					t.Errorf("the server got %q, want the whole request %d times", s.bodies, c.requests)
				}
			})
		})
	}
}

func TestAServerThatIsDownGetsAMinuteAndIsNotFlooded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, started := answering(refused), time.Now()
		_, err := s.send(t.Context(), http.MethodGet, "")
		wantUnreachable(t, err, "is unreachable: connection refused")
		if took := time.Since(started); took < time.Minute || took > time.Minute+2*time.Second || len(s.times) > 50 {
			t.Errorf("it gave up after %s and %d requests", took, len(s.times))
		}
	})
}

func TestRetryAfterIsHonoured(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := answering(status(429, "", "Retry-After", "7"), success)
		if _, err := s.send(t.Context(), http.MethodGet, ""); err != nil {
			t.Fatal(err)
		}
		if pause := s.times[1].Sub(s.times[0]); pause != 7*time.Second {
			t.Errorf("the pause is %s", pause)
		}
	})
}

func TestWhoIsBlamedWhenTheRunEnds(t *testing.T) {
	interrupted := errors.New("interrupted")
	for name, c := range map[string]struct {
		answer             answer
		timeout, interrupt time.Duration
		cause              error
		unreachableBecause string
	}{
		"a silent server":             {answer: silence, timeout: 10 * time.Second, unreachableBecause: "no answer in time"},
		"a server that is down":       {answer: refused, timeout: 10 * time.Second, unreachableBecause: "connection refused"},
		"a server that keeps failing": {answer: status(500, ""), timeout: 4 * time.Second, unreachableBecause: "it keeps answering with errors"},
		"a request with little time":  {answer: silence, timeout: time.Second, cause: context.DeadlineExceeded},
		"a signal":                    {answer: refused, timeout: time.Hour, interrupt: 10 * time.Second, cause: interrupted},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, interrupt := context.WithCancelCause(t.Context())
				defer interrupt(nil)
				if c.interrupt > 0 {
					time.AfterFunc(c.interrupt, func() { interrupt(interrupted) })
				}
				ctx, cancel := context.WithTimeout(ctx, c.timeout)
				defer cancel()
				if _, err := answering(c.answer).send(ctx, http.MethodGet, ""); c.cause == nil {
					wantUnreachable(t, err, "is unreachable: "+c.unreachableBecause)
				} else if !errors.Is(err, c.cause) || failure.Of(err).Kind == failure.Unreachable {
					t.Errorf("got %v, want %v", err, c.cause)
				}
			})
		})
	}
}

func TestTheWriteGate(t *testing.T) {
	closed := errors.New("closed")
	for name, c := range map[string]struct {
		method, query string
		want          error
		requests      int
	}{
		"stops the retry of a write": {http.MethodPatch, "", closed, 1},
		"lets a read pass":           {http.MethodGet, "", nil, 2},
		"lets a dry run pass":        {http.MethodPatch, "dryRun=All", nil, 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := answering(refused, success)
				ctx := WithWriteGate(t.Context(), func(context.Context) error {
					if len(s.bodies) > 0 {
						return closed
					}
					return nil
				})
				if _, err := s.send(ctx, c.method, c.query); !errors.Is(err, c.want) || len(s.bodies) != c.requests {
					t.Errorf("got %v after %d requests, want %v after %d", err, len(s.bodies), c.want, c.requests)
				}
			})
		})
	}
}

func TestAWatchIsLeftToStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := answering(breaksOff)
		if _, err := s.send(t.Context(), http.MethodGet, "watch=true"); err != nil || len(s.bodies) != 1 {
			t.Errorf("got %v after %d requests", err, len(s.bodies))
		}
	})
}
