package cluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/podsvc/podsvc/test/cluster/internal/node"
)

// Files in the cluster's folder.
const (
	certFile       = "tls.crt"
	keyFile        = "tls.key"
	signingKeyFile = "service-accounts.key"
	tokensFile     = "tokens.csv"
	kubeconfigFile = "kubeconfig"
)

// writeCredentials makes an administrator's token, and one self-signed certificate
// with which etcd, the API server and the kubelet know each other. So other
// users of the machine, who can reach their ports, can do nothing there.
func writeCredentials(dir, server string) error {
	cert, key, err := selfSigned()
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	kubeconfig, err := clientcmd.Write(api.Config{
		Clusters:       map[string]*api.Cluster{"test": {Server: server, CertificateAuthorityData: cert}},
		AuthInfos:      map[string]*api.AuthInfo{"admin": {Token: token}},
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: "admin"}},
		CurrentContext: "test",
	})
	errs := []error{err}
	for name, data := range map[string][]byte{
		certFile: cert, keyFile: key, signingKeyFile: signingKey, kubeconfigFile: kubeconfig,
		tokensFile: []byte(token + ",admin,admin,system:masters\n"),
	} {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return errors.Join(errs...)
}

func selfSigned() (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "podsvc-test-cluster"},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().AddDate(1, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.ParseIP(node.APIServerIP)},
		DNSNames:    []string{"localhost", "kubernetes.default.svc"},

		IsCA: true, BasicConstraintsValid: true,
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), keyPEM, err
}
