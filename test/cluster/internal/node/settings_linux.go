package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	bridge             = "pods0"
	nodeIP             = "10.244.0.1"
	dnsIP              = "10.96.0.10"
	runtimeSocket      = "/run/containerd/containerd.sock"
	containerdSettings = workDir + "/containerd.toml"
	kubeletSettings    = workDir + "/kubelet.yaml"
	cniDir             = workDir + "/cni"
)

const cniConfig = `{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
  "type": "bridge", "bridge": "` + bridge + `", "isGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "subnet": "10.244.0.0/16", "routes": [{"dst": "0.0.0.0/0"}]}
}]}
`

const containerdTemplate = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"] # it would create /opt/containerd
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "` + PauseImage + `"
  restrict_oom_score_adj = true
  disable_apparmor = true
  disable_hugetlb_controller = true
  containerd.snapshotter = %q
  cni = {bin_dir = "` + binDir + `", conf_dir = "` + cniDir + `"}
`

const kubeletTemplate = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 127.0.0.1
port: %d
healthzPort: 0
authentication: {anonymous: {enabled: false}, webhook: {enabled: false}, x509: {clientCAFile: %s}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix://` + runtimeSocket + `
volumePluginDir: /var/lib/kubelet/volume-plugins # the default is in the host's /usr
maxPods: 250
maxOpenFiles: %d
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
oomScoreAdj: 0
makeIPTablesUtilChains: false
serializeImagePulls: false
registryPullQPS: 0 # so that one test's pulls cannot fail another's
resolvConf: ""
clusterDNS: [` + dnsIP + `] # nothing answers, but without it every pod gets a warning
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: "0%%", nodefs.inodesFree: "0%%", imagefs.available: "0%%"}
`

func writeSettings(config Config) error {
	var files unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &files); err != nil {
		return err
	}
	kubelet := fmt.Sprintf(kubeletTemplate, config.KubeletPort, filepath.Join(workDir, config.ClientCA), files.Max)
	return errors.Join(
		os.Mkdir(cniDir, 0o755),
		os.WriteFile(filepath.Join(cniDir, "pods.conflist"), []byte(cniConfig), 0o644),
		os.WriteFile(containerdSettings, fmt.Appendf(nil, containerdTemplate, snapshotter()), 0o644),
		os.WriteFile(kubeletSettings, []byte(kubelet), 0o644),
	)
}

// snapshotter copies layers where they cannot be overlaid, which is on another
// overlay, as in a Docker container.
func snapshotter() string {
	var filesystem unix.Statfs_t
	if unix.Statfs("/var/lib", &filesystem) == nil && filesystem.Type == unix.OVERLAYFS_SUPER_MAGIC {
		return "native"
	}
	return "overlayfs"
}
