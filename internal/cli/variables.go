package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// variables maps the name of an environment variable, without its HULL_ or HELM_, to the flag that it sets.
var variables = map[string]string{
	"BURST_LIMIT":                  "burst-limit",
	"COLOR":                        "color",
	"CONTENT_CACHE":                "content-cache",
	"DEBUG":                        "debug",
	"KUBEAPISERVER":                "kube-apiserver",
	"KUBEASGROUPS":                 "kube-as-group",
	"KUBEASUSER":                   "kube-as-user",
	"KUBECAFILE":                   "kube-ca-file",
	"KUBEINSECURE_SKIP_TLS_VERIFY": "kube-insecure-skip-tls-verify",
	"KUBETLS_SERVER_NAME":          "kube-tls-server-name",
	"KUBETOKEN":                    "kube-token",
	"MAX_HISTORY":                  "history-max",
	"QPS":                          "qps",
	"REGISTRY_CONFIG":              "registry-config",
	"REPOSITORY_CACHE":             "repository-cache",
	"REPOSITORY_CONFIG":            "repository-config",
}

// ownVariables set the flags that Helm does not have, and so have no HELM_ form.
var ownVariables = map[string]string{"HULL_ADOPT": "adopt", "HULL_POLICY": "policy", "HULL_NOTIFY": "notify"}

// variable returns $HULL_name, or else $HELM_name.
func variable(name string) string { return cmp.Or(os.Getenv("HULL_"+name), os.Getenv("HELM_"+name)) }

// readVariables sets each flag that was not given from its variable.
func readVariables(cmd *cobra.Command) error {
	for name, flag := range ownVariables {
		if err := setFromVariable(cmd.Flags().Lookup(flag), name, os.Getenv(name)); err != nil {
			return err
		}
	}
	for name, flag := range variables {
		if err := setFromVariable(cmd.Flags().Lookup(flag), "HULL_"+name+" or HELM_"+name, variable(name)); err != nil {
			return err
		}
	}
	return nil
}

func setFromVariable(flag *pflag.Flag, name, text string) (err error) {
	if flag == nil || text == "" {
		return nil
	}
	if flag.Changed { // The command line wins.
		return nil
	}
	if list, isList := flag.Value.(pflag.SliceValue); isList {
		err = list.Replace(strings.Split(text, ","))
	} else {
		err = flag.Value.Set(text)
	}
	if err != nil { // The message omits the value, which may be a secret.
		return fmt.Errorf("%s does not hold a value for --%s", name, flag.Name)
	}
	return nil
}
