package registry

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"time"

	"k8s.io/client-go/transport"
	"oras.land/oras-go/v2/registry/remote/retry"
)

// TLS says which servers to trust, and which client certificate to show. The JSON names are those of Helm's repositories.yaml.
type TLS struct {
	CAFile   string `json:"caFile,omitempty"`
	CertFile string `json:"certFile,omitempty"`
	KeyFile  string `json:"keyFile,omitempty"`
	Insecure bool   `json:"insecure_skip_tls_verify,omitempty"`
}

// over returns t, with base's settings where it has none.
func (t TLS) over(base TLS) TLS {
	return TLS{
		CAFile:   cmp.Or(t.CAFile, base.CAFile),
		CertFile: cmp.Or(t.CertFile, base.CertFile),
		KeyFile:  cmp.Or(t.KeyFile, base.KeyFile),
		Insecure: t.Insecure || base.Insecure,
	}
}

// client returns an HTTP client with these settings. It retries after a 429 or a 5xx.
func (t TLS) client() (*http.Client, error) {
	if t.Insecure { // client-go refuses Insecure together with a CA, and the repository's settings may have one.
		t.CAFile = ""
	}
	config, err := transport.TLSConfigFor(&transport.Config{
		TLS: transport.TLSConfig{CAFile: t.CAFile, CertFile: t.CertFile, KeyFile: t.KeyFile, Insecure: t.Insecure},
	})
	if err != nil {
		return nil, err
	}
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.TLSClientConfig = config
	base.ResponseHeaderTimeout = time.Minute
	// Some servers label an archive as gzip-encoded. net/http would decompress that, and its digest would not match.
	base.DisableCompression = true
	return &http.Client{Transport: retry.NewTransport(base), CheckRedirect: dropCredentialsOnRedirect}, nil
}

// dropCredentialsOnRedirect sends credentials to no other origin. net/http would pass them to another port, and to subdomains.
func dropCredentialsOnRedirect(next *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	if len(via) >= maxRedirects {
		return errors.New("too many redirects")
	}
	if !sameOrigin(next.URL, via[0].URL) {
		next.Header.Del("Authorization")
		next.Header.Del("Referer") // It has the query, which may hold a token.
	}
	return nil
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }
