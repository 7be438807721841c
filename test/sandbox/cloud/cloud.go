// Package cloud plays what answers a gardenlet from outside its own programs: the provider's load balancers, DNS records and
// buckets, and the operator of its Prometheuses. It writes each one's status, and makes nothing.
package cloud

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Addresses that go into objects, and are never dialled.
const (
	apiServerIP    = "192.0.2.1"
	loadBalancerIP = "192.0.2.2"
)

// Cloud serves one cluster.
type Cloud struct {
	objects dynamic.Interface
	admin   client.Client
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start serves the cluster until Stop. The access and the client are an administrator's.
func Start(ctx context.Context, access *rest.Config, admin client.Client) (*Cloud, error) {
	objects, err := dynamic.NewForConfig(access)
	if err != nil {
		return nil, err
	}
	// An API server on loopback cannot publish its own address.
	if err := admin.Create(ctx, &corev1.Endpoints{ //nolint:staticcheck // The gardenlet reads this kind.
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "kubernetes"},
		Subsets: []corev1.EndpointSubset{{ //nolint:staticcheck // As above.
			Addresses: []corev1.EndpointAddress{{IP: apiServerIP}}, Ports: []corev1.EndpointPort{{Name: "https", Port: 443}},
		}},
	}); err != nil {
		return nil, fmt.Errorf("publishing the API server's address: %w", err)
	}

	c := &Cloud{objects: objects, admin: admin}
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	// The CRDs come and go with the Seed, which a poll takes in its stride. It also repeats whatever has failed.
	c.running.Go(func() { wait.UntilWithContext(ctx, c.answerAll, time.Second) })
	return c, nil
}

// Stop ends the cloud for good.
func (c *Cloud) Stop() {
	c.stop()
	c.running.Wait()
}

func (c *Cloud) answerAll(ctx context.Context) {
	c.answerLoadBalancers(ctx)
	c.each(ctx, extensions.WithResource("dnsrecords"), c.answerExtension)
	c.each(ctx, extensions.WithResource("backupbuckets"), c.answerExtension)
	c.each(ctx, monitoring.WithResource("prometheuses"), c.answerMonitoring)
	c.each(ctx, monitoring.WithResource("alertmanagers"), c.answerMonitoring)
}

func (c *Cloud) each(ctx context.Context, resource schema.GroupVersionResource, answer func(context.Context, *unstructured.Unstructured) error) {
	if list, err := c.objects.Resource(resource).List(ctx, metav1.ListOptions{}); err == nil {
		for _, object := range list.Items {
			_ = answer(ctx, &object)
		}
	}
}
