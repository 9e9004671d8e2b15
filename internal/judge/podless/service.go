package podless

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/kinds"
)

func services() Kind {
	return Kind{"Service", "svc", corev1.SchemeGroupVersion.WithResource("services"), func(object runtime.Object) Object {
		whole := object.(*corev1.Service)
		return &service{identityOf(whole), whole.Spec.Selector, whole.Spec.Ports, whole.Spec.Type == corev1.ServiceTypeExternalName}
	}}
}

type service struct {
	identity
	selector map[string]string
	ports    []corev1.ServicePort
	// isAlias means that it is only a name for another host.
	isAlias bool
}

func (s *service) Judge(c Cluster) (finding Finding) {
	if len(s.selector) == 0 || s.isAlias {
		return Finding{}
	}
	pods, known := c.Pods()
	if !known {
		return Finding{}
	}
	selected := pods.selectedBy(s.selector)
	if len(selected) == 0 {
		return s.selectsNothing(pods)
	}
	offered := portsOf(selected)
	for _, port := range s.ports {
		switch target := port.TargetPort; {
		case target.Type == intstr.String && !offered.names[namedPort{target.StrVal, port.Protocol}]:
			return s.missing("Give the container's port that name and protocol, or change the Service's targetPort.",
				"no pod that it selects has a %s port named %q%s", port.Protocol, target.StrVal, offered.describe())
		case target.Type == intstr.Int && len(offered.declared) > 0 && !offered.numbers[target.IntVal]:
			finding.Warnings = append(finding.Warnings, warning(judge.PortUndeclared,
				"no pod that it selects declares or probes its target port %d%s", target.IntVal, offered.describe()))
		}
	}
	return finding
}

func (s *service) selectsNothing(pods *PodIndex) Finding {
	finding := s.missing("Make the Service's selector match the labels in the pod template.",
		"its selector %s matches no pod and no workload's template", labels.Set(s.selector))
	if nearest := pods.nearestTo(s.selector); nearest != nil {
		finding.Cause.Message += "; the nearest is " + nearest.Kind + " " + nearest.Metadata().Name + ", with " + labels.Set(nearest.PodLabels).String()
	}
	// An operator keeps a Service for each role, such as a database's replicas, even while no pod has it.
	if s.Owner != "" {
		return Finding{Warnings: []judge.Warning{{Reason: judge.NoPodsSelected, Message: finding.Cause.Message}}}
	}
	return finding
}

type namedPort struct {
	name     string
	protocol corev1.Protocol
}

// offeredPorts are those of some pods. numbers has the probed ones too, and declared has each declared one as text.
type offeredPorts struct {
	names    map[namedPort]bool
	numbers  map[int32]bool
	declared map[string]bool
}

func portsOf(workloads []*kinds.Workload) offeredPorts {
	offered := offeredPorts{map[namedPort]bool{}, map[int32]bool{}, map[string]bool{}}
	for _, w := range workloads {
		for _, c := range slices.Concat(w.Pod.InitContainers, w.Pod.Containers) {
			for _, port := range c.Ports {
				offered.names[namedPort{port.Name, port.Protocol}], offered.numbers[port.ContainerPort] = true, true
				offered.declared[strings.TrimSpace(fmt.Sprintf("%s %d/%s", port.Name, port.ContainerPort, port.Protocol))] = true
			}
			for _, probe := range []*corev1.Probe{c.ReadinessProbe, c.LivenessProbe, c.StartupProbe} {
				offered.numbers[probedPort(probe)] = true
			}
		}
	}
	return offered
}

// probedPort returns 0 unless the probe has a port, by number.
func probedPort(probe *corev1.Probe) int32 {
	switch {
	case probe == nil:
		return 0
	case probe.HTTPGet != nil:
		return probe.HTTPGet.Port.IntVal
	case probe.TCPSocket != nil:
		return probe.TCPSocket.Port.IntVal
	case probe.GRPC != nil:
		return probe.GRPC.Port
	default:
		return 0
	}
}

func (o offeredPorts) describe() string {
	if len(o.declared) == 0 {
		return "; they declare none"
	}
	return "; they declare " + strings.Join(slices.Sorted(maps.Keys(o.declared)), ", ")
}
