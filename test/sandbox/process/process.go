// Package process runs programs that must not outlive their parent, however it ends.
package process

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// watchdog leads the process group. Its input ends when the parent closes it or dies, even by SIGKILL. SIGHUP ends the
// others at once, so that nothing writes to the directory while it is removed.
const watchdog = `trap '' HUP; read -r _; kill -s HUP 0; rm -rf "$1" || { sleep 1; rm -rf "$1"; }; kill -s KILL 0`

// Group is a set of processes and a temporary directory, which go together.
type Group struct {
	// Dir is removed with the group.
	Dir string

	watchdog *exec.Cmd
	lifeline io.Closer
}

// NewGroup returns an empty group.
func NewGroup() (*Group, error) {
	dir, err := os.MkdirTemp("", "gardenlet-sandbox-")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("/bin/sh", "-c", watchdog, "sandbox-watchdog", dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		_ = os.Remove(dir)
		return nil, fmt.Errorf("starting the watchdog: %w", err)
	}
	return &Group{Dir: dir, watchdog: cmd, lifeline: lifeline}, nil
}

// Close ends every process of the group, and removes its directory.
func (g *Group) Close() {
	_ = g.lifeline.Close()
	_ = g.watchdog.Wait() // It ends by killing itself.
}

// Command is exec.CommandContext for a member of the group.
func (g *Group) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.watchdog.Process.Pid}
	return cmd
}

// Frugal is the environment of a Go program that saves on garbage collection and idle threads. Some twenty share the cores.
var Frugal = []string{"GOGC=400", "GOMAXPROCS=1"}

// Server is a running tool.
type Server struct {
	tool, log string
	kill      context.CancelFunc
	exited    chan struct{}
}

// Serve starts one of the pinned tools. It logs to <dir>/<tool>.log.
func (g *Group) Serve(dir, tool string, args ...string) (*Server, error) {
	program, err := Tool(tool)
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(filepath.Join(dir, tool+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()

	ctx, kill := context.WithCancel(context.Background())
	cmd := g.Command(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	// Nothing is inherited: KUBECONFIG or a proxy variable would lead a server off this machine. The registry exports
	// traces unless it is told not to.
	cmd.Env = append([]string{"HOME=" + dir, "TMPDIR=" + dir, "OTEL_TRACES_EXPORTER=none"}, Frugal...)
	if err := cmd.Start(); err != nil {
		kill()
		return nil, fmt.Errorf("starting %s: %w", tool, err)
	}
	s := &Server{tool: tool, log: log.Name(), kill: kill, exited: make(chan struct{})}
	go func() {
		defer close(s.exited)
		_ = cmd.Wait() // Await reports an early exit, with the log.
	}()
	return s, nil
}

// Await returns once ready succeeds. If the server exits first, or takes too long, the error ends with its log.
func (s *Server) Await(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-s.exited:
			return fmt.Errorf("%s exited:\n%s", s.tool, s.logTail())
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready: %w\n%s", s.tool, err, s.logTail())
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Wait returns when the context ends, or with an error when the server exits.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case <-s.exited:
		return fmt.Errorf("%s exited:\n%s", s.tool, s.logTail())
	case <-ctx.Done():
		return nil
	}
}

// logTail returns the last lines of the server's log.
func (s *Server) logTail() string {
	log, err := os.ReadFile(s.log)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(lines[max(0, len(lines)-15):], "\n")
}

// Stop kills the server, and returns when it is gone. A nil server is stopped already.
func (s *Server) Stop() {
	if s != nil {
		s.kill()
		<-s.exited
	}
}

var portsGiven sync.Map

// FreePort returns a loopback port for a server to bind. It lies below the range that the kernel hands to clients, so no
// outgoing connection takes it before the server has started, or while it restarts.
func FreePort() (int, error) {
	for range 1000 {
		port := 15000 + rand.IntN(17000)
		if _, given := portsGiven.LoadOrStore(port, true); given {
			continue
		}
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("no free port on 127.0.0.1")
}
