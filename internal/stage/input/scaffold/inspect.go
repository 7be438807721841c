// Package scaffold writes a first imports file, from what a cluster reveals or from what deploys a gardenlet today.
package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strings"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// Cluster is what is known of a future seed. What is not known is empty.
type Cluster struct {
	Provider, Region      string
	Zones                 []string
	Pods, Services, Nodes string
	// PodsInUse and NodesInUse are the smallest ranges around today's addresses. They are hints only: a Seed's networks
	// cannot change, and a gardenlet does not start once an address lies outside them.
	PodsInUse, NodesInUse string
}

// providerTypes maps the scheme of a node's providerID to Gardener's name for that infrastructure.
var providerTypes = map[string]string{"aws": "aws", "azure": "azure", "gce": "gcp", "openstack": "openstack"}

// Inspect reads what a cluster says about itself. What it does not have, or does not let us read, stays empty.
func Inspect(ctx context.Context, reader client.Reader) (Cluster, error) {
	var (
		shootInfo, kubeadm corev1.ConfigMap
		services           networkingv1.ServiceCIDR
	)
	for key, object := range map[client.ObjectKey]client.Object{
		{Namespace: metav1.NamespaceSystem, Name: v1beta1constants.ConfigMapNameShootInfo}: &shootInfo,
		{Namespace: metav1.NamespaceSystem, Name: "kubeadm-config"}:                        &kubeadm,
		{Name: "kubernetes"}: &services,
	} {
		if err := reader.Get(ctx, key, object); !isReadOrAbsent(err) {
			return Cluster{}, fmt.Errorf("reading %s: %w", strings.TrimPrefix(key.String(), "/"), err)
		}
	}
	var nodes corev1.NodeList
	if err := reader.List(ctx, &nodes); !isReadOrAbsent(err) {
		return Cluster{}, fmt.Errorf("listing the nodes: %w", err)
	}
	return describe(shootInfo.Data, kubeadm.Data, services.Spec.CIDRs, nodes.Items), nil
}

func isReadOrAbsent(err error) bool {
	return err == nil || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || meta.IsNoMatchError(err)
}

func describe(shootInfo, kubeadm map[string]string, serviceRanges []string, nodes []corev1.Node) Cluster {
	providers, regions, zones := sets.New[string](), sets.New[string](), sets.New[string]()
	var podRanges, nodeAddresses []netip.Prefix
	for _, node := range nodes {
		scheme, _, _ := strings.Cut(node.Spec.ProviderID, "://")
		providers.Insert(providerTypes[scheme])
		regions.Insert(node.Labels[corev1.LabelTopologyRegion])
		zones.Insert(node.Labels[corev1.LabelTopologyZone])
		if podRange, err := netip.ParsePrefix(node.Spec.PodCIDR); err == nil {
			podRanges = append(podRanges, podRange)
		}
		for _, address := range node.Status.Addresses {
			if ip, err := netip.ParseAddr(address.Address); err == nil && address.Type == corev1.NodeInternalIP {
				nodeAddresses = append(nodeAddresses, netip.PrefixFrom(ip, ip.BitLen()))
			}
		}
	}

	cluster := Cluster{
		Provider:   cmp.Or(shootInfo["provider"], unanimous(providers)),
		Region:     cmp.Or(shootInfo["region"], unanimous(regions)),
		Pods:       cmp.Or(shootInfo["podNetwork"], podSubnet(kubeadm)),
		Services:   cmp.Or(shootInfo["serviceNetwork"], cmp.Or(serviceRanges...)),
		Nodes:      shootInfo["nodeNetwork"],
		PodsInUse:  smallestRange(podRanges),
		NodesInUse: smallestRange(nodeAddresses),
	}
	for _, zone := range sets.List(zones.Delete("")) {
		if cluster.Provider == "azure" { // Its nodes say westeurope-1 where Gardener says 1.
			zone = strings.TrimPrefix(zone, cluster.Region+"-")
		}
		cluster.Zones = append(cluster.Zones, zone)
	}
	return cluster
}

// unanimous returns the one answer of all the nodes that have one.
func unanimous(answers sets.Set[string]) string {
	if answers.Delete("").Len() != 1 {
		return ""
	}
	return answers.UnsortedList()[0]
}

func podSubnet(kubeadm map[string]string) string {
	var configuration struct {
		Networking struct {
			PodSubnet string `json:"podSubnet"`
		} `json:"networking"`
	}
	if yaml.Unmarshal([]byte(kubeadm["ClusterConfiguration"]), &configuration) != nil {
		return ""
	}
	primary, _, _ := strings.Cut(configuration.Networking.PodSubnet, ",")
	return primary
}

// smallestRange returns the smallest range that holds all the ranges of the first one's IP family.
func smallestRange(ranges []netip.Prefix) string {
	if len(ranges) == 0 {
		return ""
	}
	result := ranges[0]
	for _, next := range ranges {
		for next.Addr().Is4() == result.Addr().Is4() && (result.Bits() > next.Bits() || !result.Contains(next.Addr())) &&
			result.Bits() > 0 {
			result = netip.PrefixFrom(result.Addr(), result.Bits()-1)
		}
	}
	return result.Masked().String()
}
