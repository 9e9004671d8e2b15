package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/podsvc/podsvc/test/cluster/internal/cgroup"
	"github.com/podsvc/podsvc/test/cluster/internal/process"
)

const (
	role = "podsvc-cluster-node"
	// Command passes the network namespace, and the process group adds its lifeline.
	networkFD, lifelineFD = 3, 4
)

func init() { process.Role(role, run) }

// Command returns the node's process 1, to be run in a process.Group. Killing it
// ends every container and drops every mount; only the cgroups remain.
func Command(config Config, network *Network) (*exec.Cmd, error) {
	encoded, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	cmd, err := process.Self(role, string(encoded))
	if err != nil {
		return nil, err
	}
	cmd.ExtraFiles = []*os.File{network.namespace}
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC}
	return cmd, nil
}

// run is process 1. Package initialization is locked to the main thread, so the
// namespaces that it enters pass to every program that it starts.
func run(args []string) error {
	if os.Getpid() != 1 || len(args) != 1 {
		return errors.New("the node runs only as process 1 of namespaces of its own")
	}
	var config Config
	if err := json.Unmarshal([]byte(args[0]), &config); err != nil {
		return err
	}
	unix.CloseOnExec(networkFD)
	unix.CloseOnExec(lifelineFD)
	unix.Umask(0o022)
	for _, step := range []func() error{
		func() error { return unix.Setns(networkFD, unix.CLONE_NEWNET) },
		func() error { return unix.Sethostname([]byte(Name)) },
		func() error { return isolateFiles(config.Programs) },
		func() error { return cgroup.Enter(config.Cgroups) },
		// The kubelet needs shared mounts. The host is no longer among their peers.
		func() error { return mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "") },
		configureInterfaces,
		func() error { return writeSettings(config) },
	} {
		if err := step(); err != nil {
			return fmt.Errorf("preparing the node: %w", err)
		}
	}
	return supervise(config)
}

func configureInterfaces() error {
	for _, line := range []string{
		"link set lo up",
		"link add " + bridge + " type bridge",
		// A bridge with no address of its own takes the lowest of its pods', and the others lose the node when that pod goes.
		"link set " + bridge + " address 02:00:00:00:00:01",
		"address add " + nodeIP + "/16 dev " + bridge,
		"address add " + APIServerIP + "/32 dev " + bridge,
		"link set " + bridge + " up",
		// kube-proxy's rules see only what has a route. The address of DNS has none, so that a lookup fails at once.
		"route add 10.96.0.0/16 dev " + bridge,
		"route add unreachable " + dnsIP,
	} {
		if out, err := command("busybox", strings.Fields("ip "+line)...).CombinedOutput(); err != nil {
			return fmt.Errorf("ip %s: %w: %s", line, err, out)
		}
	}
	return nil
}

// supervise starts containerd, then the kubelet, and reaps orphans until either ends.
func supervise(config Config) error {
	daemons := map[int]string{}
	start := func(name string, args ...string) error {
		cmd := command(name, args...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Start(); err != nil {
			return err
		}
		daemons[cmd.Process.Pid] = name
		return nil
	}
	reap := func(options int) error {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, options, nil)
		if name, ok := daemons[pid]; ok {
			return fmt.Errorf("%s ended with status %d", name, status.ExitStatus())
		}
		if errors.Is(err, unix.EINTR) {
			return nil
		}
		return err
	}

	err := start("containerd", "--config", containerdSettings)
	for err == nil && unix.Access(runtimeSocket, unix.F_OK) != nil {
		time.Sleep(20 * time.Millisecond)
		err = reap(unix.WNOHANG)
	}
	if err == nil {
		err = start("kubelet", "--config", kubeletSettings, "--kubeconfig", filepath.Join(workDir, config.Kubeconfig),
			"--hostname-override", Name, "--node-ip", nodeIP)
	}
	for err == nil {
		err = reap(0)
	}
	return err
}

// command keeps the caller's environment, with its proxies, out of the node.
func command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(binDir, name), args...)
	cmd.Env = []string{"PATH=" + binDir + ":/usr/sbin:/usr/bin:/sbin:/bin"}
	return cmd
}
