// Package node runs a real Kubernetes node, the kubelet with containerd, in
// namespaces and cgroups of its own. Its network has no way out: it reaches only
// what the caller serves on a listener from Network.
package node

const (
	// Name is the node's name, and also the host name at which the API server
	// looks for the kubelet.
	Name = "localhost"
	// APIServerIP is the address of the "kubernetes" Service.
	APIServerIP = "10.96.0.1"
	// ProxyHealth is where kube-proxy listens once it runs, on the node's loopback.
	ProxyHealth = "127.0.0.1:10256"
	// PauseImage must be there for any pod to start.
	PauseImage = "localhost:5000/pause:1"
)

// Config describes a node.
type Config struct {
	// Programs has the paths, by name, of the kubelet, containerd, its shim,
	// runc, busybox and the CNI plugins.
	Programs map[string]string
	// Cgroups, from package cgroup, hold all the node's processes.
	Cgroups []string
	// Kubeconfig and ClientCA name files in the working folder. The kubelet
	// serves only clients whose certificate ClientCA has signed.
	Kubeconfig, ClientCA string
	// KubeletPort is where the kubelet listens, on the node's loopback.
	KubeletPort int
}
