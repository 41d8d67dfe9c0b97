package registry

import (
	"regexp"
	"strings"
	"sync"
)

// IsOCI reports whether an address is in an OCI registry.
func IsOCI(address string) bool { return strings.HasPrefix(address, "oci://") }

// IsGit reports whether an address is in a git repository.
func IsGit(address string) bool { return strings.HasPrefix(address, "git::") }

// IsRemote reports whether an address is one that Fetch takes, apart from REPO/NAME.
func IsRemote(address string) bool {
	if IsGit(address) {
		return true
	}
	return strings.Contains(address, "://") && !strings.HasPrefix(address, "file://")
}

// HostOf returns the host and port of an address.
func HostOf(address string) string {
	_, rest, hasScheme := strings.Cut(address, "://")
	if hasScheme {
		address = rest
	}
	host, _, _ := strings.Cut(address, "/")
	return host[strings.LastIndex(host, "@")+1:]
}

// Redacted returns text without the credentials and the queries of the addresses in it.
func Redacted(text string) string {
	text = credentialsInAddress().ReplaceAllString(text, "://")
	return queryInAddress().ReplaceAllString(text, "$1")
}

var (
	// A password may hold a slash that nobody has escaped. What follows the colon is then no port.
	credentialsInAddress = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://([^/\s":\[]*:\d*[^\d/\s":@][^/\s"@]*/[^\s"]*|[^/\s"]*)@`)
	})
	queryInAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*[^\s":]`) })
)

func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}
