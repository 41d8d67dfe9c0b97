// Command bench runs hull and its peers on the same work, on a sandbox of its
// own, and prints times, ratios, requests and peak memory. It needs hull,
// datadiff and dyff on PATH; `make bench` sees to that.
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"time"

	"hull.dev/hull/internal/sandbox"
)

//go:embed work
var work embed.FS

// farAway is added to each request in the mode "far".
const farAway = 50 * time.Millisecond

func main() {
	mode := flag.String("mode", "peers",
		"peers, fleet (a large cluster), far (50 ms added to each request), or large (ten times the size, hull alone)")
	only := flag.String("only", "", "run the rows whose name matches this regular `expression`")
	records := flag.Int("records", 0, "for the scripts: copy Helm's records as this many revisions, under the names that follow")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if *records > 0 {
		err = copyRecords(os.Stdin, os.Stdout, *records, flag.Args())
	} else {
		err = run(ctx, *mode, *only)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, mode, only string) error {
	chosen, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	if !slices.Contains([]string{"peers", "fleet", "far", "large"}, mode) {
		return fmt.Errorf("unknown mode %q", mode)
	}
	b, cleanUp, err := newBench(ctx, mode)
	if err != nil {
		return err
	}
	defer cleanUp()

	fmt.Printf("\nMode %s\n\n| Work | hull | Peer | Ratio | hull's requests | hull's memory | Peer's memory | Target |\n"+
		"|---|--:|--:|--:|--:|--:|--:|---|\n", mode)
	for _, r := range rowsOf(mode) {
		if !chosen.MatchString(r.name) {
			continue
		}
		if r.cluster && !hasTargets(mode) { // In these modes, one run on the cluster takes minutes.
			r.runs = 1
		}
		own, peer, err := b.measureRow(ctx, r)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		fmt.Println(line(r, mode, own, peer))
	}
	return nil
}

// hasTargets reports whether the targets of the rows apply in a mode.
func hasTargets(mode string) bool { return mode == "peers" || mode == "fleet" }

func rowsOf(mode string) []row {
	switch mode {
	case "fleet":
		return fleetRows
	case "far":
		return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !r.far })
	case "large":
		return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !r.scales })
	}
	return rows
}

// newBench starts a sandbox, and copies the scripts' files to a temporary directory. The function that it returns removes both.
func newBench(ctx context.Context, mode string) (*bench, func(), error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	tools, err := sandbox.Tools(ctx, "stories")
	if err != nil {
		return nil, nil, err
	}
	dir, err := os.MkdirTemp("", "hull-bench-")
	if err != nil {
		return nil, nil, err
	}
	files, _ := fs.Sub(work, "work")
	cluster, err := sandbox.Start(ctx, sandbox.Options{})
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(dir))
	}
	cleanUp := func() {
		cluster.Stop()
		_ = os.RemoveAll(dir)
	}
	b := &bench{dir: dir, withPeers: mode != "large", env: slices.Concat(os.Environ(), cluster.Env(), []string{"APPS=250", "PEERS=yes"})}
	b.env = append(b.env, "RELEASES=50", "BENCH="+self, "HELMFILE_UPGRADE_NOTICE_DISABLED=1")
	b.env = append(b.env, "PATH="+strings.Join([]string{cluster.Bin, os.Getenv("PATH"), tools}, string(os.PathListSeparator)))
	if mode == "large" {
		b.env = append(b.env, "APPS=2500", "RELEASES=500", "PEERS=")
	}
	if err := os.CopyFS(dir, files); err != nil {
		cleanUp()
		return nil, nil, err
	}
	if mode == "far" {
		proxy, err := cluster.Proxy()
		if err != nil {
			cleanUp()
			return nil, nil, err
		}
		proxy.Before(func(sandbox.Request) sandbox.Fault { return sandbox.Fault{Delay: farAway} })
		b.timedEnv = []string{"KUBECONFIG=" + proxy.Kubeconfig}
	}
	return b, cleanUp, nil
}
