package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"hull.dev/hull/internal/source/fetch/registry"
)

// globalFlags are the flags of every command.
type globalFlags struct {
	debug                 bool
	kubeconfig, namespace string
	cluster               clientcmd.ConfigOverrides
	qps                   float32
	burst                 int
	color                 string
	// contexts has each distinct --kube-context, in the order given.
	contexts []string
}

func (app *App) registerGlobal(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.BoolVar(&app.debug, "debug", false, "print each request to the cluster")
	flags.StringVar(&app.kubeconfig, "kubeconfig", "", "the kubeconfig `file` (default $KUBECONFIG, then ~/.kube/config)")
	flags.Func("kube-context", "the kubeconfig `context`; drift and watch take several", func(name string) error {
		app.cluster.CurrentContext = name
		if !slices.Contains(app.contexts, name) {
			app.contexts = append(app.contexts, name)
		}
		return nil
	})
	flags.StringVarP(&app.namespace, "namespace", "n", "", "the `namespace` (default $HULL_NAMESPACE, then the context's)")
	rarely(flags, func(flags *pflag.FlagSet) {
		server, user := &app.cluster.ClusterInfo, &app.cluster.AuthInfo
		flags.StringVar(&server.Server, "kube-apiserver", "", "the API server's `address`")
		flags.StringVar(&server.CertificateAuthority, "kube-ca-file", "", "trust the API server by the certificates in this `file`")
		flags.StringVar(&server.TLSServerName, "kube-tls-server-name", "", "the `name` in the API server's certificate")
		flags.BoolVar(&server.InsecureSkipTLSVerify, "kube-insecure-skip-tls-verify", false, "trust any certificate of the API server")
		flags.StringVar(&user.Token, "kube-token", "", "the bearer `token` for the API server")
		flags.StringVar(&user.Impersonate, "kube-as-user", "", "act as this `user`")
		flags.StringArrayVar(&user.ImpersonateGroups, "kube-as-group", nil, "act as a member of this `group` (repeatable)")
		flags.Float32Var(&app.qps, "qps", 0, "send the API server at most this `number` of requests a second (default no limit)")
		flags.IntVar(&app.burst, "burst-limit", 100, "the `number` of requests that may exceed --qps in a burst")

		helm := &app.finder.Helm
		*helm = registry.DefaultHelmFiles()
		addPath(flags, &helm.RegistryConfig, "registry-config", "the `file` with Helm's logins")
		addPath(flags, &helm.RepositoryConfig, "repository-config", "the `file` with Helm's repositories")
		addPath(flags, &helm.RepositoryCache, "repository-cache", "the `directory` with Helm's indexes")
		addPath(flags, &app.finder.ArchiveDir, "content-cache", "the `directory` for downloaded archives")

		app.color = "auto"
		for _, name := range []string{"color", "colour"} {
			flags.Var(choice[string]{&app.color, []string{"auto", "never", "always"}}, name, "when to colour a report")
		}
	})
}

// takesContexts is the annotation of a command that works on each --kube-context.
const takesContexts = "takes-contexts"

// allowManyContexts lets a command take --kube-context more than once.
func allowManyContexts(cmd *cobra.Command) { cmd.Annotations[takesContexts] = "" }

// checkContexts refuses a second --kube-context where a command would use only one, because the user would
// think that it had covered them all.
func (app *App) checkContexts(cmd *cobra.Command) error {
	_, takesMany := cmd.Annotations[takesContexts]
	if takesMany || len(app.contexts) < 2 {
		return nil
	}
	return usagef("%s takes one --kube-context, and got %s; run it once for each", cmd.CommandPath(), strings.Join(app.contexts, " and "))
}

// addPath adds a flag whose default is the current value of path. The help omits that, since it depends on the machine.
func addPath(flags *pflag.FlagSet, path *string, name, usage string) {
	flags.StringVar(path, name, *path, usage)
	flags.Lookup(name).DefValue = ""
}
