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

// TLS is how to trust a server, and how to be known to it. The names are those of Helm's repositories.yaml.
type TLS struct {
	CAFile   string `json:"caFile,omitempty"`
	CertFile string `json:"certFile,omitempty"`
	KeyFile  string `json:"keyFile,omitempty"`
	Insecure bool   `json:"insecure_skip_tls_verify,omitempty"`
}

// over returns t, with base's settings where it has none.
func (t TLS) over(base TLS) TLS {
	return TLS{cmp.Or(t.CAFile, base.CAFile), cmp.Or(t.CertFile, base.CertFile), cmp.Or(t.KeyFile, base.KeyFile), t.Insecure || base.Insecure}
}

// client asks again after a 429 or a 5xx.
func (t TLS) client() (*http.Client, error) {
	if t.Insecure { // client-go refuses both at once, and a repository may have its CA on record.
		t.CAFile = ""
	}
	config, err := transport.TLSConfigFor(&transport.Config{
		TLS: transport.TLSConfig{CAFile: t.CAFile, CertFile: t.CertFile, KeyFile: t.KeyFile, Insecure: t.Insecure},
	})
	if err != nil {
		return nil, err
	}
	base := http.DefaultTransport.(*http.Transport).Clone()
	// An archive that is served as gzip-encoded must stay as its digest describes it.
	base.TLSClientConfig = config
	base.ResponseHeaderTimeout = time.Minute
	base.DisableCompression = true
	return &http.Client{Transport: retry.NewTransport(base), CheckRedirect: keepCredentialsHome}, nil
}

// keepCredentialsHome is stricter than net/http, which passes them to another port and to subdomains.
func keepCredentialsHome(next *http.Request, via []*http.Request) error {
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
