// Package isolate runs a program as a container would: with a root folder, a host name and a network of its own.
//
// That network holds only a loopback device, so the program can resolve no name and reach nothing, on this machine or off it,
// but the sockets that Listen opens for it. It takes Linux with user namespaces, and no privileges.
package isolate

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// Spec is a program and its surroundings.
type Spec struct {
	// Program is a static executable on this machine, which appears in Root as Args[0]. Without one, Root has its own.
	Program   string
	Args, Env []string
	Root      string
	Hostname  string
	// UID and GID are the program's. They stand for this process's own outside, and only 0 has capabilities.
	UID, GID int
	// Writable, unless it is nil, names the only paths in Root that the program can change.
	Writable []string
	// GracePeriod is the time between SIGTERM and SIGKILL.
	GracePeriod time.Duration
}

// Process is a program's surroundings, and during Run the program.
type Process struct {
	cmd *exec.Cmd

	// control leads to the first process of the namespaces, which answers one request at a time.
	mu      sync.Mutex
	control *net.UnixConn
}

// The requests that the first process understands.
const (
	requestSocket byte = iota
	requestStart
)

// Supported says why this system cannot isolate a program, if it cannot.
func Supported(ctx context.Context) error {
	root, err := os.MkdirTemp("", "gardenlet-sandbox-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(root) }()
	p, err := New(ctx, Spec{Program: "/bin/sh", Args: []string{"/sh"}, Root: root, Hostname: "probe"}, io.Discard)
	if err != nil {
		return err
	}
	p.Close()
	return nil
}

// Listen opens a port in the program's network.
func (p *Process) Listen(port int) (net.Listener, error) {
	return (&net.ListenConfig{Control: p.useOwnSocket}).Listen(context.Background(), "tcp4", "127.0.0.1:"+strconv.Itoa(port))
}

// Dial connects to a port in the program's network.
func (p *Process) Dial(ctx context.Context, port int) (net.Conn, error) {
	return (&net.Dialer{Control: p.useOwnSocket}).DialContext(ctx, "tcp4", "127.0.0.1:"+strconv.Itoa(port))
}

// Run starts the program, and returns its exit code. After a signal that is 128 plus the signal's number.
func (p *Process) Run() (int, error) {
	if _, err := p.control.Write([]byte{requestStart}); err != nil {
		return 0, fmt.Errorf("starting the program: %w", err)
	}
	_ = p.cmd.Wait() // The state tells more.
	return exitCode(p.cmd.ProcessState), nil
}

// Kill ends the program at once.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It fails only if the program has ended.
}

// Close kills what still runs. It must not be called while Run does.
func (p *Process) Close() {
	p.Kill()
	_ = p.cmd.Wait()
	_ = p.control.Close()
}

func exitCode(state *os.ProcessState) int {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
