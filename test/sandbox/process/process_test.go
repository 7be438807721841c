package process_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/process"
)

func TestGroupEndsWithAKilledParent(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		beTheParent(t)
	}
	// The member holds the pipe's other end, so the pipe ends only when the member does.
	output, input, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	parent := exec.Command(os.Args[0], "-test.run", t.Name())
	parent.Env, parent.Stdout = append(os.Environ(), "BE_THE_PARENT=1"), input
	if err := errors.Join(parent.Start(), input.Close(), output.SetDeadline(time.Now().Add(time.Minute))); err != nil {
		t.Fatal(err)
	}
	dir, _, err := bufio.NewReader(output).ReadLine()
	if _, statErr := os.Stat(string(dir)); err != nil || statErr != nil {
		t.Fatalf("the parent names no directory: %v", errors.Join(err, statErr))
	}

	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()

	if _, err := io.ReadAll(output); err != nil {
		t.Errorf("the member still runs: %v", err)
	}
	if wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		_, err := os.Stat(string(dir))
		return errors.Is(err, fs.ErrNotExist), nil
	}) != nil {
		t.Errorf("%s is still there", dir)
	}
}

func beTheParent(t *testing.T) {
	group, err := process.NewGroup()
	if err != nil {
		t.Fatal(err)
	}
	member := group.Command(context.Background(), "sleep", "600")
	member.Stdout = os.Stdout
	if err := member.Start(); err != nil {
		t.Fatal(err)
	}
	fmt.Println(group.Dir)
	t.Fatal(member.Wait())
}
