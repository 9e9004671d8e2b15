package tools

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"
)

const (
	// KubernetesVariable chooses another version than defaultKubernetes, such as 1.30.3.
	KubernetesVariable = "PODSVC_TEST_KUBERNETES"
	defaultKubernetes  = "1.34.3"
	biomeVersion       = "2.4.10"
	ruffVersion        = "0.16.9"
	mypyVersion        = "2.3.0"
	etcdVersion        = "3.4.16"
	helmVersion        = "4.2.0"
	jqVersion          = "1.8.1"
	linterVersion      = "2.12.2"
	kwokModule         = "sigs.k8s.io/kwok"
	kwokVersion        = "v0.8.0"
)

// pin says where one version of a program comes from.
type pin struct {
	version string
	conda   string // the conda-forge package
	// release is the zero value for a program that only conda-forge has as one file.
	release release
	// exact means that a program of this name on PATH will not do.
	exact bool
}

// release is a file that a program's makers publish.
type release struct {
	url       string
	checksums string // the URL of its SHA-256 sum, alone or in sha256sum's format
	member    string // the program's path, if the file is a .tar.gz archive
}

func lookup(name string) (pin, bool) {
	platform := runtime.GOOS + "-" + runtime.GOARCH
	switch name {
	case "kube-apiserver", "kube-controller-manager", "kube-scheduler":
		return kubernetes(name, "kubernetes-server"), true
	case "kubelet", "kube-proxy":
		return kubernetes(name, "kubernetes-node"), true
	case "kubectl":
		return kubernetes(name, "kubernetes-client"), true
	case "etcd":
		base := "https://github.com/etcd-io/etcd/releases/download/v" + etcdVersion + "/"
		folder := "etcd-v" + etcdVersion + "-" + platform
		return pin{version: etcdVersion, conda: "etcd", release: release{base + folder + ".tar.gz", base + "SHA256SUMS", folder + "/etcd"}}, true
	case "helm":
		url := "https://get.helm.sh/helm-v" + helmVersion + "-" + platform + ".tar.gz"
		return pin{version: helmVersion, conda: "kubernetes-helm", release: release{url, url + ".sha256sum", platform + "/helm"}}, true
	case "jq":
		base := "https://github.com/jqlang/jq/releases/download/jq-" + jqVersion + "/"
		return pin{version: jqVersion, conda: name, release: release{url: base + "jq-" + platform, checksums: base + "sha256sum.txt"}}, true
	case "golangci-lint":
		base := "https://github.com/golangci/golangci-lint/releases/download/v" + linterVersion + "/"
		stem := "golangci-lint-" + linterVersion + "-"
		return pin{version: linterVersion, conda: name, release: release{base + stem + platform + ".tar.gz", base + stem + "checksums.txt", stem + platform + "/" + name}}, true
	case "biome":
		return pin{version: biomeVersion, conda: name}, true
	case "ruff":
		return pin{version: ruffVersion, conda: name}, true
	case "mypy":
		return pin{version: mypyVersion, conda: name}, true
	case "python3.8": // The Python of Hephy's image.
		return pin{version: "3.8", conda: "python"}, true
	}
	return pin{}, false
}

func kubernetes(name, conda string) pin {
	chosen := strings.TrimPrefix(strings.TrimSpace(os.Getenv(KubernetesVariable)), "v")
	version := cmp.Or(chosen, defaultKubernetes)
	url := fmt.Sprintf("https://dl.k8s.io/release/v%s/bin/%s/%s/%s", version, runtime.GOOS, runtime.GOARCH, name)
	return pin{version: version, conda: conda, release: release{url: url, checksums: url + ".sha256"}, exact: chosen != ""}
}
