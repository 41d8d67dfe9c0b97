package e2e

import (
	"context"
	"flag"
	"os"
	"sync"

	"hull.dev/hull/internal/sandbox"
)

var realArgoCD = flag.Bool("argocd", false, "as -pods, and start the real Argo CD for the stories of "+realArgoCDTopic)

// The stories of these topics take turns. Those of the first imitate Argo CD, and each makes its CRD.
// Those of the second run the real one, and reconcile the whole cluster.
const (
	argoCDTopic     = "argocd"
	realArgoCDTopic = "real-argocd"
)

var argoCD struct {
	once sync.Once
	err  error
}

// offerArgoCD starts the real Argo CD if it is not running, and puts its CLI on PATH.
func (term *terminal) offerArgoCD() {
	argoCD.once.Do(func() { argoCD.err = term.cluster.StartArgoCD(context.Background()) })
	term.check(argoCD.err)
	folder, err := sandbox.Tools(term.t.Context(), "argocd")
	term.check(err)
	term.env = append(term.env, term.env[0]+string(os.PathListSeparator)+folder, sandbox.ArgoCDOptions)
}
