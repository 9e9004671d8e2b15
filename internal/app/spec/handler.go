package spec

import (
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
)

const maxPort = 65535

// appPort resolves a probe's port: the one that the probe states, or else the
// PORT variable, which env holds.
type appPort struct {
	env value
	// optional is true for a run, whose probes are validated but not used, and so need no port.
	optional bool
}

// read takes numbers only. The container declares no ports, so a name could never resolve.
func (p appPort) read(v value) int32 {
	switch {
	case !v.absent():
		return v.integer(1, maxPort, 0)
	case p.env.absent() && !p.optional:
		v.fail("is required, because envs has no PORT")
		return 0
	}
	return p.fromEnv()
}

func (p appPort) fromEnv() int32 {
	port, ok := parseInteger(p.env.scalarText(), 1, maxPort)
	if !ok && !p.optional {
		p.env.fail("must be a whole number from 1 to %d, because a probe takes its port from it", maxPort)
	}
	return port
}

// readHandler reads the one action of a probe.
func readHandler(probe *object, port appPort) corev1.ProbeHandler {
	var h corev1.ProbeHandler
	count := 0
	action := func(key string, fields func(*object)) {
		v := probe.get(key)
		if v.absent() {
			return
		}
		count++
		if o := v.object(); !v.failed() {
			fields(o)
			o.refuseUnknown()
		}
	}
	action("exec", func(o *object) {
		command := o.get("command")
		if command.empty() {
			command.fail("is required")
		}
		h.Exec = &corev1.ExecAction{Command: readCommand(command)}
	})
	action("httpGet", func(o *object) {
		refuseHost(o)
		h.HTTPGet = &corev1.HTTPGetAction{
			Path:        o.get("path").trimmedText(),
			Port:        intstr.FromInt32(port.read(o.get("port"))),
			Scheme:      oneOf(o.get("scheme"), corev1.URISchemeHTTP, corev1.URISchemeHTTPS),
			HTTPHeaders: readHeaders(o.get("httpHeaders")),
		}
	})
	action("tcpSocket", func(o *object) {
		refuseHost(o)
		h.TCPSocket = &corev1.TCPSocketAction{Port: intstr.FromInt32(port.read(o.get("port")))}
	})
	action("grpc", func(o *object) {
		h.GRPC = &corev1.GRPCAction{Port: port.read(o.get("port"))}
		if service := o.get("service").trimmedText(); service != "" {
			h.GRPC.Service = &service
		}
	})
	if count != 1 {
		probe.fail("must have exactly one of exec, httpGet, tcpSocket and grpc")
	}
	return h
}

// refuseHost keeps a request from sending the kubelet, which is on the node's
// network, to an address of the caller's choice.
func refuseHost(action *object) {
	if host := action.take("host"); !host.absent() {
		host.fail("is not allowed: a probe goes to its own pod; for a virtual host, send a Host header in httpHeaders")
	}
}

func readHeaders(v value) []corev1.HTTPHeader {
	return readObjects(v, "a name and a value", func(o *object) corev1.HTTPHeader {
		name, text := o.get("name").required(), o.get("value")
		header := corev1.HTTPHeader{Name: name.trimmedText(), Value: text.text()}
		if len(validation.IsHTTPHeaderName(header.Name)) > 0 {
			name.fail("must be letters, digits and hyphens")
		}
		if strings.ContainsFunc(header.Value, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
			text.fail("must not hold a line break or other control character")
		}
		return header
	})
}
