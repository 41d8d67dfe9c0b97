package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/report"
	"hull.dev/hull/internal/watch"
	"hull.dev/hull/internal/web"
)

type watchFlags struct {
	scopeFlags
	policyFlag
	auditFlag
	options                   drift.Options
	listen, notify, tokenFile string
	notifyValues              bool
	output                    report.Format
}

func newWatch(app *App) *cobra.Command {
	var w watchFlags
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Report drift as it happens: in the terminal, a browser, Prometheus or chat",
		Long: `Report drift as it happens. hull prints a line whenever a finding appears or is resolved, and serves
a web page, /api/drift and /metrics. It only gets, lists and watches, and always masks secrets.`,
		Example: `  # Watch the releases of the current namespace.
  hull watch
  # Watch everything in the cluster, and serve the page on a fixed port.
  hull watch -A --everything --listen 127.0.0.1:8080`,
		Annotations: commonFlags("all-namespaces everything namespace listen token-file notify policy audit-log output"),
		Args:        arguments(0, 0),
		RunE:        func(cmd *cobra.Command, _ []string) error { return w.run(cmd.Context(), app) },
	}
	allowManyContexts(cmd)
	flags := cmd.Flags()
	w.register(flags)
	w.registerEverything(flags)
	w.registerPolicy(flags)
	w.registerAuditLog(flags)
	addDriftFlags(flags, &w.options)
	flags.StringVar(&w.listen, "listen", "127.0.0.1:0", "serve at this `address`; beyond loopback it needs a token")
	flags.StringVar(&w.tokenFile, "token-file", "", "the `file` with the token that readers need (default $HULL_WATCH_TOKEN)")
	flags.StringVar(&w.notify, "notify", "", "post the events to this `URL` (default $HULL_NOTIFY)")
	flags.BoolVar(&w.notifyValues, "notify-values", false, "include the values of fields in what --notify posts")
	addOutput(cmd, &w.output, report.Text, report.JSON)
	return cmd
}

func (w *watchFlags) run(ctx context.Context, app *App) error {
	if err := w.readPolicy(app, &w.options); err != nil {
		return err
	}
	clusters, err := w.clusters(app)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	watcher := watch.New(clusters, w.options, app.health)
	printer := newEventPrinter(app, w.output)
	if printer.notifier, err = w.notifier(app); err != nil {
		return err
	}
	watcher.Observer = printer
	listener, access, err := w.openListener()
	if err != nil {
		return err
	}
	app.console.Note("Watching. The page is at http://" + listener.Addr().String() + "/")

	server := &http.Server{Handler: web.Handler(watcher, access), ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	failed := make(chan error, 2)
	go func() { failed <- server.Serve(listener) }()
	go func() { failed <- printer.run(ctx) }()
	for _, c := range clusters {
		go app.warnOfNoNamespace(ctx, c)
	}
	go w.followPolicy(ctx, app, watcher)
	go watcher.Run(ctx)
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

func (w *watchFlags) clusters(app *App) (clusters []watch.Cluster, err error) {
	contexts := app.contexts
	if len(contexts) == 0 {
		contexts = []string{""} // The kubeconfig's current context.
	}
	logs, err := w.openAuditLogs(app)
	if err != nil {
		return nil, err
	}
	for _, context := range contexts {
		one := app.inContext(context)
		c, err := one.connect()
		if err != nil {
			return nil, err
		}
		clusters = append(clusters, watch.Cluster{
			Context: context, Inspector: c.Inspector, Scope: w.scopeIn(c), AuditLog: logs.followers(one),
		})
	}
	return clusters, nil
}

// warnOfNoNamespace only warns if the watched namespace does not exist, because it may be created later.
func (app *App) warnOfNoNamespace(ctx context.Context, c watch.Cluster) {
	found, err := c.Inspector.Client.Get(ctx, kube.Namespaces.Ref("", c.Scope.Namespace))
	if err == nil && !found.Exists() {
		app.console.Warn(fmt.Sprintf("there is no namespace %s, so nothing is watched until there is", c.Scope.Namespace))
	}
}

// notifier returns nil without --notify.
func (w *watchFlags) notifier(app *App) (*watch.Notifier, error) {
	if w.notify == "" {
		if w.notifyValues {
			return nil, usagef("--notify-values needs --notify")
		}
		return nil, nil
	}
	notifier, err := watch.NewNotifier(w.notify)
	if err != nil {
		return nil, err
	}
	notifier.Values = w.notifyValues
	notifier.Warn = app.console.Warn
	return notifier, nil
}

// openListener listens on --listen. Beyond loopback it insists on a token, because the findings show what the cluster runs.
func (w *watchFlags) openListener() (net.Listener, web.Access, error) {
	host, _, err := net.SplitHostPort(w.listen)
	if err != nil {
		return nil, web.Access{}, usagef("--listen takes HOST:PORT: %v", err)
	}
	access := web.Access{Token: strings.TrimSpace(os.Getenv("HULL_WATCH_TOKEN")), Loopback: web.IsLoopback(host)}
	if w.tokenFile != "" {
		data, err := os.ReadFile(w.tokenFile)
		access.Token = strings.TrimSpace(string(data))
		if access.Token == "" {
			return nil, access, fmt.Errorf("--token-file: %w", cmp.Or(err, errors.New("the file is empty")))
		}
	}
	if !access.Loopback && access.Token == "" {
		return nil, access, usagef("%s is not on loopback, so it needs a token: pass --token-file, or set HULL_WATCH_TOKEN", w.listen)
	}
	listener, err := net.Listen("tcp", w.listen)
	return listener, access, err
}

// followPolicy reloads the policy when its file changes, and at midnight, when an entry may expire.
// It polls the file's content, which also works for a mounted ConfigMap.
func (w *watchFlags) followPolicy(ctx context.Context, app *App, watcher *watch.Watcher) {
	if w.policyFile == "" || w.policyFile == "-" {
		return
	}
	version := func() string {
		data, err := os.ReadFile(w.policyFile)
		return fmt.Sprint(time.Now().UTC().Format(time.DateOnly), err, string(data))
	}
	loaded := version()
	for kube.Sleep(ctx, time.Second) == nil {
		current := version()
		if current == loaded {
			continue
		}
		loaded = current
		var options drift.Options
		if err := w.readPolicy(app, &options); err != nil {
			app.console.Warn(fmt.Sprintf("the policy stays as it was: %v", err))
			continue
		}
		watcher.SetPolicy(options.Policy, app.health)
	}
}
