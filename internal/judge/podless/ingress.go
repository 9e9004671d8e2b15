package podless

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

func ingresses() Kind {
	return Kind{"Ingress", "ing", networkingv1.SchemeGroupVersion.WithResource("ingresses"), adaptIngress}
}

type ingress struct {
	identity
	class    string
	backends []networkingv1.IngressServiceBackend
	secrets  []string
	// hasIssuer means that cert-manager is asked to make its Secrets.
	hasIssuer bool
}

func adaptIngress(object runtime.Object) Object {
	whole := object.(*networkingv1.Ingress)
	kept := &ingress{identity: identityOf(whole), class: ptr.Deref(whole.Spec.IngressClassName, "")}
	kept.hasIssuer = cmp.Or(whole.Annotations["cert-manager.io/issuer"], whole.Annotations["cert-manager.io/cluster-issuer"], whole.Annotations["kubernetes.io/tls-acme"]) != ""
	keep := func(backend *networkingv1.IngressBackend) {
		// For AWS's load balancers, this port makes the Service's name that of an annotation.
		if backend != nil && backend.Service != nil && backend.Service.Port.Name != "use-annotation" {
			kept.backends = append(kept.backends, *backend.Service)
		}
	}
	keep(whole.Spec.DefaultBackend)
	for _, rule := range whole.Spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			keep(&path.Backend)
		}
	}
	for _, tls := range whole.Spec.TLS {
		if tls.SecretName != "" {
			kept.secrets = append(kept.secrets, tls.SecretName)
		}
	}
	return kept
}

func (i *ingress) Judge(c Cluster) Finding {
	for _, backend := range i.backends {
		object, known := c.Get(schema.GroupKind{Kind: "Service"}, backend.Name)
		if known && object == nil {
			return i.missing("Create the Service in the Ingress's namespace, or correct the backend's name.", "its Service %s does not exist", backend.Name)
		}
		if target, _ := object.(*service); known && !target.isAlias && !target.hasPort(backend.Port) {
			return i.missing("A backend names a port of the Service, not one of its pods.",
				"Service %s has no port %s; it has %s", backend.Name, cmp.Or(backend.Port.Name, fmt.Sprint(backend.Port.Number)), target.describePorts())
		}
	}
	if i.class != "" && isMissing(c, schema.GroupKind{Group: networkingv1.GroupName, Kind: "IngressClass"}, i.class) {
		return i.missing("Install its controller, or take one of those that \"kubectl get ingressclass\" lists.", "its class %s does not exist", i.class)
	}
	for _, secret := range i.secrets {
		if !isMissing(c, schema.GroupKind{Kind: "Secret"}, secret) {
			continue
		}
		finding := i.missing("Create it in the Ingress's namespace. Until then, visitors get the controller's default certificate.", "its TLS Secret %s does not exist", secret)
		if i.hasIssuer {
			finding.Slow, finding.Cause.Hint = true, "cert-manager has not issued it. \"kubectl describe certificate\" says why."
		}
		return finding
	}
	return Finding{}
}

func (s *service) hasPort(wanted networkingv1.ServiceBackendPort) bool {
	return slices.ContainsFunc(s.ports, func(port corev1.ServicePort) bool {
		return wanted.Name != "" && port.Name == wanted.Name || port.Port == wanted.Number
	})
}

func (s *service) describePorts() string {
	var ports []string
	for _, port := range s.ports {
		ports = append(ports, strings.TrimSpace(fmt.Sprint(port.Name, " ", port.Port)))
	}
	return cmp.Or(strings.Join(ports, ", "), "none")
}
