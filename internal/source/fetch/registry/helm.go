package registry

import (
	"cmp"
	"os"
	"runtime"
)

// HelmFiles says where Helm keeps what hull shares with it.
type HelmFiles struct {
	RegistryConfig, RepositoryConfig, RepositoryCache string
}

// DefaultHelmFiles finds them as Helm does: by its own variable, then by XDG's, and then by the system's default.
// See https://github.com/helm/helm/blob/v4.3.2/pkg/helmpath/lazypath.go.
func DefaultHelmFiles() HelmFiles {
	config := helmDir("HELM_CONFIG_HOME", "XDG_CONFIG_HOME", ".config", "Preferences", "APPDATA")
	cache := helmDir("HELM_CACHE_HOME", "XDG_CACHE_HOME", ".cache", "Caches", "TEMP")
	return HelmFiles{inside(config, "registry", "config.json"), inside(config, "repositories.yaml"), inside(cache, "repository")}
}

func helmDir(helmVariable, xdgVariable, onLinux, onMacOS, windowsVariable string) string {
	home, _ := os.UserHomeDir()
	bySystem := map[string]string{"darwin": inside(home, "Library", onMacOS), "windows": os.Getenv(windowsVariable)}
	base := cmp.Or(os.Getenv(xdgVariable), bySystem[runtime.GOOS], inside(home, onLinux))
	return cmp.Or(os.Getenv(helmVariable), inside(base, "helm"))
}
