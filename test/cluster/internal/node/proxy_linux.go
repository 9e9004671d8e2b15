package node

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/podsvc/podsvc/test/cluster/internal/process"
)

const proxyRole = "podsvc-cluster-proxy"

func init() { process.Role(proxyRole, becomeProxy) }

// ProxyCommand returns kube-proxy for the node's network, to be run in a process.Group.
// Its environment must let it find iptables.
func ProxyCommand(program, kubeconfig string, env []string, network *Network) (*exec.Cmd, error) {
	cmd, err := process.Self(proxyRole, program, "--kubeconfig="+kubeconfig, "--hostname-override="+Name, "--proxy-mode=iptables",
		"--healthz-bind-address="+ProxyHealth, "--metrics-bind-address=", "--iptables-localhost-nodeports=false",
		// A pod's answer then goes back through the node, even on a host that has not loaded br_netfilter.
		"--masquerade-all",
		// With the zeros, it leaves the kernel's settings alone. Some of them are the host's.
		"--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0", "--oom-score-adj=0")
	if err != nil {
		return nil, err
	}
	cmd.Env, cmd.ExtraFiles = env, []*os.File{network.namespace}
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS}
	return cmd, nil
}

// becomeProxy runs a command in the node's network, with a /run of its own for the lock of iptables.
func becomeProxy(command []string) error {
	unix.CloseOnExec(networkFD)
	if err := unix.Setns(networkFD, unix.CLONE_NEWNET); err != nil {
		return fmt.Errorf("entering the node's network: %w", err)
	}
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := mount("tmpfs", "/run", "tmpfs", 0, ""); err != nil {
		return err
	}
	return unix.Exec(command[0], command, os.Environ())
}
