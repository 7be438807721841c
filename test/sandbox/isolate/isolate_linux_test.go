// With cgo, as under the race detector, this binary is not static, and cannot be the isolated program.
//go:build !cgo

package isolate_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/isolate"
)

// programs are what this binary does when it is the isolated one, by its first argument. Each returns its exit code.
var programs = map[string]func(args []string) int{
	"describe": func([]string) int {
		hostname, _ := os.Hostname()
		files, _ := filepath.Glob("/*")
		devices, _ := net.Interfaces()
		fmt.Print(hostname, " ", files, os.Environ())
		for _, device := range devices {
			fmt.Print(" ", device.Name)
		}
		return 7
	},
	"dial": func(ports []string) int {
		for _, port := range ports {
			_, err := net.Dial("tcp", "127.0.0.1:"+port)
			fmt.Print(err == nil, " ")
		}
		return 0
	},
	"greet until SIGTERM": func([]string) int {
		terminate := make(chan os.Signal, 1)
		signal.Notify(terminate, syscall.SIGTERM)
		listener, _ := net.Listen("tcp", "127.0.0.1:2728")
		fmt.Println("listening")
		conn, _ := listener.Accept()
		_, _ = fmt.Fprintln(conn, "hello")
		<-terminate
		return 3
	},
}

func TestMain(m *testing.M) {
	if os.Args[0] == "/program" {
		os.Exit(programs[os.Args[1]](os.Args[2:]))
	}
	m.Run()
}

func TestAProgramSeesOnlyItsOwnSurroundings(t *testing.T) {
	var output strings.Builder
	code, err := prepare(t.Context(), t, &output, "describe").Run()
	if want := "pod-1 [/dev /program] [A=b] lo"; code != 7 || err != nil || output.String() != want {
		t.Errorf("got code %d, error %v and %q, want code 7 and %q", code, err, &output, want)
	}
}

func TestAProgramReachesOnlyThePortsOpenedForIt(t *testing.T) {
	outside, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer outside.Close()

	var output strings.Builder
	p := prepare(t.Context(), t, &output, "dial", "8080", strconv.Itoa(outside.Addr().(*net.TCPAddr).Port))
	opened, err := p.Listen(8080)
	must(t, err)
	defer opened.Close()
	if _, err := p.Run(); err != nil || output.String() != "true false " {
		t.Errorf("got error %v and %q, want only the first port to answer", err, &output)
	}
}

func TestAProgramIsReachedAndStopsGracefully(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	log, output := io.Pipe()
	p, exited := prepare(ctx, t, output, "greet until SIGTERM"), make(chan int)
	go func() {
		code, _ := p.Run()
		_ = output.Close()
		exited <- code
	}()
	_, err := bufio.NewReader(log).ReadString('\n')
	must(t, err)

	conn, err := p.Dial(ctx, 2728)
	must(t, err)
	defer conn.Close()
	if greeting, err := bufio.NewReader(conn).ReadString('\n'); greeting != "hello\n" {
		t.Errorf("got %q and error %v", greeting, err)
	}
	if stop(); <-exited != 3 {
		t.Error("the program has not chosen its exit code")
	}
}

func prepare(ctx context.Context, t *testing.T, output io.Writer, args ...string) *isolate.Process {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	p, err := isolate.New(ctx, isolate.Spec{
		Program: self, Args: append([]string{"/program"}, args...), Env: []string{"A=b"},
		Root: t.TempDir(), Hostname: "pod-1", GracePeriod: time.Minute,
	}, output)
	must(t, err)
	t.Cleanup(p.Close)
	return p
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
