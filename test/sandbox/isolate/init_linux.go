package isolate

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	initName     = "sandbox-init"
	specVariable = "SANDBOX_INIT_SPEC"
	controlFD    = 3
	// ready is the first answer, unless that is an error's text.
	ready = "ready"
	// cannotRun is the exit code with which container runtimes report their own failure.
	cannotRun = 128
)

// Go cannot run code between fork and exec, so the first process of the namespaces is this very binary under another name.
func init() {
	if os.Args[0] != initName {
		return
	}
	var spec Spec
	err := json.Unmarshal([]byte(os.Getenv(specVariable)), &spec)
	if err == nil {
		err = setUp(spec)
	}
	if err != nil {
		_, _ = unix.Write(controlFD, []byte(err.Error()))
		os.Exit(cannotRun)
	}
	fmt.Fprintln(os.Stderr, serve(spec))
	os.Exit(cannotRun)
}

func setUp(spec Spec) error {
	unix.CloseOnExec(controlFD)
	if err := unix.Sethostname([]byte(spec.Hostname[:min(len(spec.Hostname), 63)])); err != nil {
		return fmt.Errorf("setting the host name: %w", err)
	}
	if err := bringUpLoopback(); err != nil {
		return fmt.Errorf("bringing up the loopback device: %w", err)
	}
	for inside, outside := range map[string]string{spec.Args[0]: spec.Program, os.DevNull: os.DevNull} {
		if outside == "" {
			continue
		}
		if err := bindFile(outside, filepath.Join(spec.Root, inside)); err != nil {
			return fmt.Errorf("mounting %s: %w", outside, err)
		}
	}
	if spec.Writable == nil {
		return nil
	}
	// A mount keeps its own attributes, so the writable paths become mounts first.
	var errs []error
	for _, path := range append(spec.Writable, "/") {
		path = filepath.Join(spec.Root, path)
		errs = append(errs, unix.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, ""))
	}
	if err := errors.Join(append(errs, unix.MountSetattr(unix.AT_FDCWD, spec.Root, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))...); err != nil {
		return fmt.Errorf("making the root read-only: %w", err)
	}
	return nil
}

func bringUpLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	device, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	device.SetUint16(unix.IFF_UP)
	return errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, device), unix.Close(socket))
}

func bindFile(source, target string) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(target, nil, 0o600)); err != nil {
		return err
	}
	return unix.Mount(source, target, "", unix.MS_BIND, "")
}

// serve answers requests until the parent has gone. The kernel then ends the program along with this process.
func serve(spec Spec) error {
	_, err := unix.Write(controlFD, []byte(ready))
	control, request := os.NewFile(controlFD, "control"), make([]byte, 1)
	for err == nil {
		if _, err = control.Read(request); err != nil {
			break
		}
		switch request[0] {
		case requestSocket:
			err = sendSocket()
		case requestStart:
			err = start(spec)
		}
	}
	return err
}

func sendSocket() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return errors.Join(unix.Sendmsg(controlFD, []byte{0}, unix.UnixRights(socket), nil, 0), unix.Close(socket))
}

// start runs the program in the background, hands SIGTERM on to it, and exits as it does.
func start(spec Spec) error {
	terminate := make(chan os.Signal, 1)
	signal.Notify(terminate, syscall.SIGTERM)
	program := &exec.Cmd{
		Path: filepath.Join("/", spec.Args[0]), Args: spec.Args, Env: append([]string{}, spec.Env...), Dir: "/",
		Stdout: os.Stdout, Stderr: os.Stderr, SysProcAttr: &syscall.SysProcAttr{Chroot: spec.Root},
	}
	// This holds for one thread, and init never leaves the main one.
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return err
	}
	if err := program.Start(); err != nil {
		return err
	}
	go func() { _ = program.Process.Signal(<-terminate) }()
	go func() {
		_ = program.Wait() // The state tells more.
		os.Exit(exitCode(program.ProcessState))
	}()
	return nil
}
