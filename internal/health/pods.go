package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	crashLoop = "CrashLoopBackOff"
	// certainCrashes lets a gardenlet die twice, as a healthy one may while the garden makes its namespace.
	certainCrashes = 2
	// certainAfter outlasts a kubelet's passing failure to read a Secret or ConfigMap.
	certainAfter = 5 * time.Second
	// settledAfter is how long a container must have run for a kubelet to forget its earlier crashes.
	settledAfter = 10 * time.Minute
)

// misconfigured are the kubelet's reasons for a container that cannot start as specified.
var misconfigured = []string{"CreateContainerConfigError", "CreateContainerError", "InvalidImageName", "ErrImageNeverPull"}

// obstacleOf says what keeps a pod from running, if the cluster knows.
func obstacleOf(pod corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return reasonAnd(condition.Reason, condition.Message)
		}
	}
	for _, container := range containersOf(pod) {
		if waiting := container.State.Waiting; waiting != nil && waiting.Message+waiting.Reason != "ContainerCreating" {
			return reasonAnd(waiting.Reason, waiting.Message)
		}
	}
	return ""
}

func containersOf(pod corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func reasonAnd(reason, message string) string { return strings.TrimSuffix(reason+": "+message, ": ") }

// brokenPod is a pod that waiting will not mend.
type brokenPod struct {
	pod       corev1.Pod
	container corev1.ContainerStatus
}

func (b brokenPod) Error() string {
	waiting := cmp.Or(b.container.State.Waiting, &corev1.ContainerStateWaiting{Reason: crashLoop})
	if last := b.lastEnd(); last != nil && waiting.Reason == crashLoop {
		return fmt.Sprintf("pod %s/%s is in %s: it has restarted %d times, and last ended with exit code %d (%s)",
			b.pod.Namespace, b.pod.Name, crashLoop, b.container.RestartCount, last.ExitCode, last.Reason)
	}
	return fmt.Sprintf("pod %s/%s cannot start: %s", b.pod.Namespace, b.pod.Name, reasonAnd(waiting.Reason, waiting.Message))
}

func (b brokenPod) lastEnd() *corev1.ContainerStateTerminated {
	return cmp.Or(b.container.State.Terminated, b.container.LastTerminationState.Terminated)
}

// coroner decides when a pod's trouble is certain.
type coroner struct {
	// excused holds the restart counts of pods that were there before this run wrote. What it wrote may have cured them.
	excused map[string]int32
	since   map[string]time.Time
}

func newCoroner(excused []corev1.Pod) *coroner {
	c := &coroner{excused: map[string]int32{}, since: map[string]time.Time{}}
	for _, pod := range excused {
		for _, container := range containersOf(pod) {
			c.excused[pod.Name+"/"+container.Name] = container.RestartCount
		}
	}
	return c
}

func (c *coroner) examine(view View) error {
	for _, pod := range view.CurrentPods() {
		for _, container := range containersOf(pod) {
			if c.certain(pod.Name+"/"+container.Name, container, view.Now) {
				return brokenPod{pod: pod, container: container}
			}
		}
	}
	return nil
}

func (c *coroner) certain(key string, container corev1.ContainerStatus, now time.Time) bool {
	var reason string
	if container.State.Waiting != nil {
		reason = container.State.Waiting.Reason
	}
	restartsBefore, excused := c.excused[key]
	if excused || !slices.Contains(misconfigured, reason) {
		delete(c.since, key)
		// A kubelet shows a container in back-off as terminated for a while before it shows it as waiting.
		end := container.State.Terminated
		down := reason == crashLoop || end != nil && (end.StartedAt.IsZero() || end.FinishedAt.Sub(end.StartedAt.Time) < settledAfter)
		return down && container.RestartCount-restartsBefore >= certainCrashes
	}
	if c.since[key].IsZero() {
		c.since[key] = now
	}
	return now.Sub(c.since[key]) >= certainAfter
}
