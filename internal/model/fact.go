package model

import (
	"cmp"
	"errors"
)

// ErrUnread is the error of a fact that nobody has asked a cluster for.
var ErrUnread = errors.New("it has not been read")

// Fact is a cluster's answer. The zero value is unread, so that what nobody asked for cannot pass for something that is absent.
type Fact[T any] struct {
	value  T
	read   bool
	denial error
}

// Read is a fact that is known.
func Read[T any](value T) Fact[T] { return Fact[T]{value: value, read: true} }

// Denied is a fact that the job may not read.
func Denied[T any](denial error) Fact[T] { return Fact[T]{denial: denial} }

// Unread reports whether nobody has asked for it.
func (f Fact[T]) Unread() bool { return !f.read && f.denial == nil }

// Get gives the value, or why it is unknown.
func (f Fact[T]) Get() (T, error) {
	if f.read {
		return f.value, nil
	}
	return f.value, cmp.Or(f.denial, ErrUnread)
}
