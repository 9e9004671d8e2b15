package tools

import (
	"fmt"
	"runtime"
)

const (
	kubernetesVersion = "1.34.3"
	etcdVersion       = "3.4.16"
	helmVersion       = "4.2.0"
	jqVersion         = "1.8.1"
	linterVersion     = "2.12.2"
	kwokModule        = "sigs.k8s.io/kwok"
	kwokVersion       = "v0.8.0"
)

// pin says where one version of a program comes from.
type pin struct {
	version string
	conda   string // the conda-forge package
	release release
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
	case "kubelet":
		return kubernetes(name, "kubernetes-node"), true
	case "kubectl":
		return kubernetes(name, "kubernetes-client"), true
	case "etcd":
		base := "https://github.com/etcd-io/etcd/releases/download/v" + etcdVersion + "/"
		folder := "etcd-v" + etcdVersion + "-" + platform
		return pin{etcdVersion, "etcd", release{base + folder + ".tar.gz", base + "SHA256SUMS", folder + "/etcd"}}, true
	case "helm":
		url := "https://get.helm.sh/helm-v" + helmVersion + "-" + platform + ".tar.gz"
		return pin{helmVersion, "kubernetes-helm", release{url, url + ".sha256sum", platform + "/helm"}}, true
	case "jq":
		base := "https://github.com/jqlang/jq/releases/download/jq-" + jqVersion + "/"
		return pin{jqVersion, name, release{url: base + "jq-" + platform, checksums: base + "sha256sum.txt"}}, true
	case "golangci-lint":
		base := "https://github.com/golangci/golangci-lint/releases/download/v" + linterVersion + "/"
		stem := "golangci-lint-" + linterVersion + "-"
		return pin{linterVersion, name, release{base + stem + platform + ".tar.gz", base + stem + "checksums.txt", stem + platform + "/" + name}}, true
	}
	return pin{}, false
}

func kubernetes(name, conda string) pin {
	url := fmt.Sprintf("https://dl.k8s.io/release/v%s/bin/%s/%s/%s", kubernetesVersion, runtime.GOOS, runtime.GOARCH, name)
	return pin{kubernetesVersion, conda, release{url: url, checksums: url + ".sha256"}}
}
