package container

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/isolate"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/node"
)

// probeReadiness keeps the pod's readiness up to date. To save time, it asks a container that is not Ready every second.
func probeReadiness(ctx context.Context, c *node.Container, p *isolate.Process) {
	probe := c.Spec.ReadinessProbe
	if c.SetReady(ctx, probe == nil); probe == nil {
		return
	}
	node.Pause(ctx, seconds(probe.InitialDelaySeconds), nil)
	for ; ctx.Err() == nil; node.Pause(ctx, time.Second, nil) {
		if ask(ctx, c, p, probe) == nil {
			c.SetReady(ctx, true)
			_ = awaitFailure(ctx, c, p, probe) // A kubelet tells it in an Event only.
			c.SetReady(ctx, false)
		}
	}
}

// probeLiveness returns when the container has to be restarted, or the context ends.
func probeLiveness(ctx context.Context, c *node.Container, p *isolate.Process) error {
	probe := c.Spec.LivenessProbe
	if probe == nil {
		<-ctx.Done()
		return ctx.Err()
	}
	node.Pause(ctx, seconds(probe.InitialDelaySeconds), nil)
	return awaitFailure(ctx, c, p, probe)
}

// awaitFailure returns when the probe has failed as often in a row as its threshold says, or the context ends.
func awaitFailure(ctx context.Context, c *node.Container, p *isolate.Process, probe *corev1.Probe) error {
	for failures := int32(0); ctx.Err() == nil; node.Pause(ctx, seconds(probe.PeriodSeconds), nil) {
		if err := ask(ctx, c, p, probe); err == nil {
			failures = 0
		} else if failures++; failures >= probe.FailureThreshold {
			return err
		}
	}
	return ctx.Err()
}

func ask(ctx context.Context, c *node.Container, p *isolate.Process, probe *corev1.Probe) error {
	get := probe.HTTPGet
	if get == nil || get.Scheme != corev1.URISchemeHTTP {
		return fmt.Errorf("the sandbox runs only probes by plain HTTP, not %v", probe)
	}
	prober := &http.Client{Timeout: seconds(probe.TimeoutSeconds), Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return p.Dial(ctx, containerPort(c.Spec, get.Port))
		},
	}}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://127.0.0.1"+get.Path, nil)
	if err != nil {
		return err
	}
	resp, err := prober.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("%s answers %s", get.Path, resp.Status)
	}
	return nil
}

// containerPort returns a port's number, which may be given by name.
func containerPort(container *corev1.Container, port intstr.IntOrString) int {
	for _, declared := range container.Ports {
		if port.Type == intstr.String && declared.Name == port.StrVal {
			return int(declared.ContainerPort)
		}
	}
	return port.IntValue()
}

func seconds(n int32) time.Duration {
	return time.Duration(n) * time.Second
}
