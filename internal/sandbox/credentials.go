package sandbox

import (
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	certFile       = "server.crt"
	keyFile        = "server.key"
	signingKeyFile = "accounts.key"
	tokenFile      = "tokens.csv"
)

// credentials are new for each cluster, so a client can never mistake one for another.
type credentials struct {
	cert, key []byte
	token     string
}

func newCredentials(dir string) (c credentials, err error) {
	c.token = rand.Text()
	if c.cert, c.key, err = cert.GenerateSelfSignedCertKey("127.0.0.1", []net.IP{net.ParseIP(apiServerIP)}, nil); err != nil {
		return c, err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return c, err
	}
	write := func(name string, data []byte) error { return os.WriteFile(filepath.Join(dir, name), data, 0o600) }
	return c, errors.Join(
		write(certFile, c.cert),
		write(keyFile, c.key),
		write(signingKeyFile, signingKey),
		write(tokenFile, []byte(c.token+",admin,admin,system:masters\n")),
	)
}

func (c credentials) writeKubeconfig(path, server string) (*rest.Config, error) {
	const name = "sandbox"
	file := api.Config{
		Clusters:       map[string]*api.Cluster{name: {Server: server, CertificateAuthorityData: c.cert}},
		AuthInfos:      map[string]*api.AuthInfo{name: {Token: c.token}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
	config := &rest.Config{
		Host:            server,
		BearerToken:     c.token,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.cert},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	return config, clientcmd.WriteToFile(file, path)
}
