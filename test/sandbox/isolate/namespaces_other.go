//go:build !linux

package isolate

import (
	"context"
	"errors"
	"io"
	"syscall"
)

var errNotLinux = errors.New("only Linux has namespaces")

// New fails on this system.
func New(context.Context, Spec, io.Writer) (*Process, error) {
	return nil, errNotLinux
}

func (*Process) useOwnSocket(_, _ string, _ syscall.RawConn) error {
	return errNotLinux
}
