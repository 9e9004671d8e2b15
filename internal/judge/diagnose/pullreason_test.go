package diagnose

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/podsvc/podsvc/internal/judge"
)

// pullWording is an error of a pull, in which HOST, REPO and TAG stand for the parts of the image's name.
type pullWording struct{ from, want, said string }

// pullWordings are put together from the format strings in the source that each
// names, or follow a report in the GitHub thread that it names. Kubernetes is
// 1.30.0 and 1.37.3, containerd 1.6.20, 1.7.27 and 2.4.3, containers/image is at
// df7e80d2 and CRI-O at f954a17e50. The expected reasons are model-labelled.
func pullWordings() []pullWording {
	const (
		ref        = "HOST/REPO:TAG"
		unpack     = `failed to pull and unpack image "` + ref + `": `
		containerd = unpack + `failed to resolve reference "` + ref + `": `
		token      = containerd + "failed to authorize: failed to fetch anonymous token: "
		tokenAt    = token + "unexpected status from GET request to https://HOST/token?scope=repository%3AREPO%3Apull&service=HOST: "
		head       = containerd + "unexpected status from HEAD request to https://HOST/v2/REPO/manifests/TAG: "
		oldHead    = containerd + "pulling from host HOST failed with status code [manifests TAG]: "
		denied     = containerd + "pull access denied, repository does not exist or may require authorization: "
		missing    = "rpc error: code = NotFound desc = " + containerd + ref + ": not found"
		source     = "initializing source docker://" + ref + ": "
		manifest   = "reading manifest TAG in HOST/REPO: "
		crio       = source + manifest
		mirrors    = source + "(Mirrors also failed: [mirror.example/REPO:TAG: "
		docker     = `Error response from daemon: Head "https://HOST/v2/REPO/manifests/TAG": `
	)
	return []pullWording{
		{"containerd remotes/docker/resolver.go: a 404 from any registry", judge.ImageNotFound, missing},
		{"containerd 2: the transfer service", judge.ImageNotFound, unpack + "failed to resolve image: " + ref + ": not found"},
		{"containerd images/handlers.go", judge.ImageNotFound, unpack + "no match for platform in manifest: not found"},
		{"Docker Hub, missing tag: containers/image docker/errors_test.go", judge.ImageNotFound, crio + "manifest unknown"},
		{"Harbor, missing tag: containers/image docker/errors_test.go", judge.ImageNotFound, crio + "unknown: artifact library/REPO:TAG not found"},
		{"Red Hat, missing repository: containers/image docker/errors_test.go", judge.ImageNotFound, crio + "unknown: Not Found"},
		{"ECR, missing repository: its API's sentence, as third parties quote it", judge.ImageNotFound,
			crio + "name unknown: The repository with name 'REPO' does not exist in the registry with id '1'"},
		{"quay, missing tag: docker-hy/docker-hy.github.io#75", judge.ImageNotFound,
			"Error response from daemon: manifest for " + ref + " not found: manifest unknown: manifest unknown"},
		{"ACR, missing tag, two credentials: kubeflow/examples#654", judge.ImageNotFound,
			"[rpc error: code = Unknown desc = Error response from daemon: manifest for " + ref + " not found: manifest unknown: manifest unknown, " +
				"rpc error: code = Unknown desc = " + docker + "unauthorized: authentication required]"},
		{"kubelet kuberuntime_image.go: one credential is let in", judge.ImageNotFound, "[" + missing + ", " + tokenAt + "401 Unauthorized]"},
		{"containers/image: a manifest list", judge.ImageNotFound, `no image found in manifest list for architecture "arm64", variant "v8", OS "linux"`},
		{"containers/image: an OCI index", judge.ImageNotFound, `no image found in image index for architecture "arm64", variant "v8", OS "linux"`},
		{"CRI-O: the second try, as an artifact", judge.ImageNotFound,
			"unable to pull image or OCI artifact: pull image err: " + crio + "manifest unknown; artifact err: context deadline exceeded"},

		{"containerd remotes/docker/authorizer.go: a token without the scope", judge.ImagePullDenied, denied + "server message: insufficient_scope: authorization failed"},
		{"ECR, private: kubernetes/kops#16762", judge.ImagePullDenied, denied + "authorization failed: no basic auth credentials"},
		{"ghcr, private: nloui/paperless-mcp#10", judge.ImagePullDenied, tokenAt + "403 Forbidden"},
		{"ghcr, private: mccutchen/go-httpbin#223", judge.ImagePullDenied, source + "Requesting bearer token: received unexpected HTTP status: 403 Forbidden"},
		{"ghcr, stale login: esnet/gdg#122", judge.ImagePullDenied, docker + "denied: denied"},
		{"ghcr, private: toeverything/docker#1", judge.ImagePullDenied, docker + "unauthorized"},
		{"ACR, private: Azure/AKS#4459", judge.ImagePullDenied, tokenAt + "401 Unauthorized"},
		{"GCR, private: googlecodelabs/monolith-to-microservices#59", judge.ImagePullDenied, oldHead + "403 Forbidden"},
		{"Artifact Registry, private: docker/login-action#606", judge.ImagePullDenied, token + "unexpected status: 403 Forbidden"},
		{"Artifact Registry, private: GoogleCloudPlatform/berglas#128", judge.ImagePullDenied,
			docker + `denied: Permission "artifactregistry.repositories.downloadArtifacts" denied on resource "projects/REPO"`},
		{"GitLab, private: canonical/microk8s#4754", judge.ImagePullDenied, containerd + "failed to authorize: failed to fetch oauth token: " +
			"unexpected status from GET request to https://HOST/jwt/auth?scope=repository%3AREPO%3Apull&service=container_registry: 403 Forbidden"},
		{"GitLab, wrong path: youtous/docker-mailserver-traefik#5", judge.ImagePullDenied, docker + "denied: access forbidden"},
		{"Harbor, private: kubernetes/kubernetes#110678", judge.ImagePullDenied, oldHead + "401 Unauthorized"},
		{"Harbor, private: goharbor/harbor#17713", judge.ImagePullDenied, crio + "unauthorized: unauthorized to access repository: library/REPO, action: pull"},
		{"quay, private or missing: goharbor/harbor-helm#1888", judge.ImagePullDenied, crio + "unauthorized: access to the requested resource is not authorized"},
		{"Docker Hub, private or missing: containers/image docker/errors_test.go", judge.ImagePullDenied, crio + "requested access to the resource is denied"},
		{"containers/image docker/errors_test.go: a bare 401", judge.ImagePullDenied, crio + "authentication required"},
		{"containers/image docker/errors.go: a wrong password", judge.ImagePullDenied, source + "unable to retrieve auth token: invalid username/password: unknown"},
		{"containers/image docker/errors.go, older", judge.ImagePullDenied, source + "Requesting bearer token: invalid status code from registry 403 (Forbidden)"},
		{"containers/image docker_image_src.go: the registry outranks its mirror", judge.ImagePullDenied,
			mirrors + manifest + "manifest unknown]): " + ref + ": " + manifest + "authentication required"},

		{"kubelet images/helpers.go", judge.ImagePullFailed, "pull QPS exceeded"},
		{"kubelet images/image_manager.go", judge.ImagePullFailed, `Failed to inspect image "` + ref + `": manifest unknown`},
		{"kubelet images/image_manager.go, for CRI-O", judge.ImagePullFailed, "image pull failed for " + ref +
			" because the registry is unavailable: " + source + "pinging container registry HOST: dial tcp: connection refused"},
		{"kubelet images/image_manager.go: a signature", judge.ImagePullFailed,
			"image pull failed for " + ref + " because the signature validation failed: " + manifest + "manifest unknown"},
		{"containerd 1.7 remotes/errors: a rate limit", judge.ImagePullFailed, head + "429 Too Many Requests"},
		{"containerd 1.6 remotes/docker/resolver.go: an outage", judge.ImagePullFailed, oldHead + "503 Service Unavailable"},
		{"containerd remotes/docker/resolver.go: not a 404", judge.ImagePullFailed, containerd + "rejecting 9000000 byte manifest for " + ref + ": not found"},
		{"containers/image docker/errors.go", judge.ImagePullFailed, source + "too many requests to registry"},
		{"containers/image docker/errors_test.go: a 404 that is not a registry's", judge.ImagePullFailed, crio + "unknown: 404 page not found"},
		{"containers/image docker_image_src.go: the mirror is away", judge.ImagePullFailed,
			mirrors + "pinging container registry mirror.example: EOF]): " + ref + ": " + manifest + "authentication required"},
		{"ghcr, during an outage: bank-vaults/bank-vaults#1640", judge.ImagePullFailed, unpack + "failed to copy: httpReaderSeeker: failed open: " +
			"unexpected status code https://HOST/v2/REPO/blobs/sha256:76: 401 Unauthorized - Server message: unauthorized: unauthenticated"},
		{"ACR, a cache that is filling: Esri/arcgis-gitops#168", judge.ImagePullFailed, "[" + tokenAt + "401 Unauthorized, rpc error: code = NotFound desc = " +
			unpack + "failed to copy: httpReadSeeker: failed open: could not fetch content descriptor sha256:73 from remote: not found]"},
		{"no HTTP answer of the registry's: kubernetes/registry.k8s.io#273", judge.ImagePullFailed, docker + "Forbidden"},

		{"invented: an unknown status", judge.ImagePullFailed, oldHead + "418 I'm a teapot"},
		{"invented: an unknown error from CRI-O", judge.ImagePullFailed, crio + "the moon is in the way"},
		{"invented: a failed ping", judge.ImagePullFailed, source + "pinging container registry HOST: lookup HOST: server misbehaving"},
		{"invented: one credential meets an unknown fault", judge.ImagePullFailed, "[" + tokenAt + "401 Unauthorized, " + containerd + "EOF]"},
		{"invented: a quota worded as a refusal", judge.ImagePullFailed, crio + "denied: the pull quota is used up"},
		{"invented: the node's own files", judge.ImagePullFailed, unpack + "mkdir /var/lib/containerd/tmp: permission denied"},
		{"nothing said", judge.ImagePullFailed, ""},
	}
}

func (w pullWording) about(host, repository, tag string) string {
	return strings.NewReplacer("HOST", host, "REPO", repository, "TAG", tag).Replace(w.said)
}

func TestPullWordings(t *testing.T) {
	for _, w := range pullWordings() {
		if said := w.about("registry.example", "shop/web", "v7"); pullReason(said) != w.want {
			t.Errorf("%s: got %s, want %s, for %s", w.from, pullReason(said), w.want, said)
		}
	}
}

func TestAnImagesNameNeverSwaysTheReason(t *testing.T) {
	word := rapid.SampledFrom([]string{
		"quota", "snapshot", "denied", "unauthorized", "unknown", "timeout", "toomanyrequests", "manifest", "name", "tag", "401", "403", "shop",
	})
	name := func(separators ...string) *rapid.Generator[string] {
		return rapid.Custom(func(t *rapid.T) string {
			return strings.Join(rapid.SliceOfN(word, 1, 2).Draw(t, "words"), rapid.SampledFrom(separators).Draw(t, "separator"))
		})
	}
	rapid.Check(t, func(t *rapid.T) {
		host := name(".", "-").Draw(t, "host") + rapid.SampledFrom([]string{"", ":5000", ".example"}).Draw(t, "host's end")
		repository, tag := name("/", "-", "_").Draw(t, "repository"), name("-", ".").Draw(t, "tag")
		for _, w := range pullWordings() {
			if said := w.about(host, repository, tag); pullReason(said) != w.want {
				t.Fatalf("%s: got %s, want %s, for %s", w.from, pullReason(said), w.want, said)
			}
		}
	})
}
