// Command measure runs a program, and writes when it started, when it ended and its peak memory to a file.
//
// It is a program of its own because a child's peak memory starts at its parent's, and the benchmark is large.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	if err := measure(os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func measure(report, program string, args []string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	started := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	ended, peak := time.Now(), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" { // There it is in bytes already.
		peak *= 1024
	}
	return os.WriteFile(report, fmt.Appendln(nil, started.UnixNano(), ended.UnixNano(), peak), 0o600)
}
