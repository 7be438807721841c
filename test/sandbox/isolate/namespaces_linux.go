package isolate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// New makes the namespaces, and returns when they are ready. The end of the context stops the program, and so does
// the end of this process, however that comes.
func New(ctx context.Context, spec Spec, output io.Writer) (*Process, error) {
	encoded, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "control"), os.NewFile(uintptr(pair[1]), "control")
	defer ours.Close()
	control, err := net.FileConn(ours)
	if err != nil {
		return nil, errors.Join(err, theirs.Close())
	}

	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.Args, cmd.Env, cmd.ExtraFiles = []string{initName, spec.Hostname}, []string{specVariable + "=" + string(encoded)}, []*os.File{theirs}
	cmd.Stdout, cmd.Stderr = output, output
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, max(spec.GracePeriod, 1)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWUTS | unix.CLONE_NEWNET | unix.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: spec.UID, HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: spec.GID, HostID: os.Getegid(), Size: 1}},
		Setsid:      true,
		// The first process needs these whatever its user, and does not hand them on.
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SYS_CHROOT},
	}
	if err := errors.Join(cmd.Start(), theirs.Close()); err != nil {
		return nil, errors.Join(fmt.Errorf("making a user namespace: %w", err), control.Close())
	}

	p := &Process{cmd: cmd, control: control.(*net.UnixConn)}
	answer := make([]byte, 1024)
	if n, err := control.Read(answer); err != nil || string(answer[:n]) != ready {
		p.Close()
		return nil, errors.Join(fmt.Errorf("setting up a user namespace: %s", answer[:n]), err)
	}
	return p, nil
}

// useOwnSocket swaps a new socket for one made in the program's network, to which a socket belongs whoever holds it.
func (p *Process) useOwnSocket(_, _ string, conn syscall.RawConn) error {
	socket, err := p.newSocket()
	if err != nil {
		return fmt.Errorf("the program has ended: %w", err)
	}
	swap := conn.Control(func(fd uintptr) { err = unix.Dup3(socket, int(fd), unix.O_CLOEXEC) })
	return errors.Join(swap, err, unix.Close(socket))
}

func (p *Process) newSocket() (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, err := p.control.Write([]byte{requestSocket}); err != nil {
		return 0, err
	}
	rights := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := p.control.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return 0, err
	}
	messages, err := unix.ParseSocketControlMessage(rights[:n])
	if err != nil || len(messages) == 0 {
		return 0, errors.Join(errors.New("the answer holds no socket"), err)
	}
	sockets, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, err
	}
	return sockets[0], nil
}
