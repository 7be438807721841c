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
	exitCode, err := measure(os.Args[1], os.Args[2], os.Args[3:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		exitCode = 1
	}
	os.Exit(exitCode)
}

func measure(report, program string, args []string) (exitCode int, _ error) {
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	started := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	ended, peak := time.Now(), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" { // There it is in bytes already.
		peak *= 1024
	}
	return cmd.ProcessState.ExitCode(), os.WriteFile(report, fmt.Appendln(nil, started.UnixNano(), ended.UnixNano(), peak), 0o600)
}
