package progress

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Hidden stands in for a credential.
const Hidden = "(hidden)"

// shortestSecret keeps values such as "true" or a region from being hidden wherever they occur.
const shortestSecret = 8

var (
	urlPassword = regexp.MustCompile(`(://[^/\s:@]*:)[^/\s]+@`)
	base64Run   = regexp.MustCompile(`[A-Za-z0-9+/]{16,}={0,2}`)
)

// Secrets is the last line of defence. The job never prints a credential itself, but it quotes pods, controllers and
// API servers, which might.
type Secrets struct {
	mutex  sync.RWMutex
	values []string
}

// Hide makes Redact remove these values, in plain text and in base64, and each of their lines.
func (s *Secrets) Hide(values ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, value := range values {
		if len(value) < shortestSecret {
			continue
		}
		s.values = append(s.values, value, base64.StdEncoding.EncodeToString([]byte(value)))
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortestSecret {
				s.values = append(s.values, line)
			}
		}
	}
	// Longest first, so that a value which contains another goes whole.
	slices.SortFunc(s.values, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	s.values = slices.Compact(s.values)
}

// Redact removes the hidden values, and the passwords in URLs, from text.
func (s *Secrets) Redact(text string) string {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	text = base64Run.ReplaceAllStringFunc(text, func(run string) string {
		if s.encodedIn(run) {
			return Hidden
		}
		return run
	})
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, Hidden)
	}
	return HidePasswords(text)
}

// encodedIn finds a value inside longer base64, such as a whole kubeconfig's. That may begin anywhere in the run.
func (s *Secrets) encodedIn(run string) bool {
	for offset := range 4 {
		decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(run[offset:], "=")) // What precedes a fault is decoded.
		if slices.ContainsFunc(s.values, func(value string) bool { return bytes.Contains(decoded, []byte(value)) }) {
			return true
		}
	}
	return false
}

// HidePasswords removes the passwords in URLs from text.
func HidePasswords(text string) string { return urlPassword.ReplaceAllString(text, "${1}"+Hidden+"@") }

var secretName = regexp.MustCompile(`(?i)token|secret|passw|credential|key|auth`)

// NamesSecret reports whether a variable's name suggests that its value is a credential.
func NamesSecret(name string) bool { return secretName.MatchString(name) }
