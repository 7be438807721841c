package container

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/isolate"
)

// Expose lets all pods, present and future, reach a loopback port of this machine at the same address.
func (r *Runtime) Expose(port int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.exposed.Has(port) {
		return nil
	}
	r.exposed.Insert(port)
	var errs []error
	for _, running := range r.running {
		errs = append(errs, running.forward(port))
	}
	return errors.Join(errs...)
}

// connect gives a new process the exposed ports, and makes it reachable.
func (r *Runtime) connect(pod client.ObjectKey, p *isolate.Process) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[pod] = &instance{process: p}
	for port := range r.exposed {
		if err := r.running[pod].forward(port); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runtime) disconnect(pod client.ObjectKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, listener := range r.running[pod].listeners {
		_ = listener.Close()
	}
	delete(r.running, pod)
}

func (i *instance) forward(port int) error {
	listener, err := i.process.Listen(port)
	if err != nil {
		return fmt.Errorf("exposing port %d: %w", port, err)
	}
	i.listeners = append(i.listeners, listener)
	go func() {
		for inside, err := listener.Accept(); err == nil; inside, err = listener.Accept() {
			go func() {
				defer inside.Close()
				if outside, err := net.Dial("tcp4", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
					relay(inside, outside)
				}
			}()
		}
	}()
	return nil
}

// relay copies both ways until either side ends, and closes both.
func relay(a, b net.Conn) {
	defer a.Close()
	defer b.Close()
	ended := make(chan struct{}, 2)
	for to, from := range map[net.Conn]net.Conn{a: b, b: a} {
		go func() {
			_, _ = io.Copy(to, from)
			ended <- struct{}{}
		}()
	}
	<-ended
}
