// Command bench runs hull and its peers on the same work, on a sandbox of its
// own, and prints times, ratios, requests and peak memory. It needs hull,
// datadiff and dyff on PATH; `make bench` sees to that.
package main

import (
	"cmp"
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
	if mode == "fleet" {
		rows, mode = fleetRows, "peers"
	}
	for _, r := range rows {
		if chosen.MatchString(r.name) && (mode != "far" || r.far) && (mode != "large" || r.scales) {
			if mode != "peers" && r.cluster { // One run of these takes minutes.
				r.runs = 1
			}
			own, peers, err := b.race(ctx, r)
			if err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
			fmt.Println(line(r, mode, own, peers))
		}
	}
	return nil
}

func newBench(ctx context.Context, mode string) (*bench, func(), error) {
	self, selfErr := os.Executable()
	tools, err := sandbox.Tools(ctx, "stories")
	if err := cmp.Or(selfErr, err); err != nil {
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
	if err = os.CopyFS(dir, files); err == nil && mode == "far" {
		var proxy *sandbox.Proxy
		if proxy, err = cluster.Proxy(); err == nil {
			proxy.Before(func(sandbox.Request) sandbox.Fault { return sandbox.Fault{Delay: farAway} })
			b.timedEnv = []string{"KUBECONFIG=" + proxy.Kubeconfig}
		}
	}
	if err != nil {
		cleanUp()
	}
	return b, cleanUp, err
}

func line(r row, mode string, own, peer measure) string {
	cells := []string{r.name, seconds(own.time), "", "", "", fmt.Sprintf("%d MB", own.megabytes), "", ""}
	if own.requests > 0 {
		cells[4] = fmt.Sprint(own.requests)
	}
	ratio := peer.time.Seconds() / own.time.Seconds()
	if mode == "large" {
		cells[0] = "10 × " + r.name
	} else if r.peer != "" {
		cells[2], cells[3], cells[6] = seconds(peer.time), fmt.Sprintf("%.1f", ratio), fmt.Sprintf("%d MB", peer.megabytes)
	}
	missed := r.faster > 0 && ratio < r.faster || r.maxRequests > 0 && own.requests > r.maxRequests ||
		r.maxMB > 0 && own.megabytes >= r.maxMB || r.maxShare > 0 && float64(own.megabytes) >= r.maxShare*float64(peer.megabytes)
	var figures []string
	for i, f := range r.figures {
		figures = append(figures, fmt.Sprintf("%.2g %s", own.figures[i], f.name))
		cells[1], cells[4], missed = strings.Join(figures, ", "), "", missed || own.figures[i] > f.limit
	}
	if mode == "peers" {
		cells[7] = r.target() + map[bool]string{false: ": met", true: ": MISSED"}[missed]
	}
	return "| " + strings.Join(cells, " | ") + " |"
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3g s", d.Seconds()) }

func (r row) target() string {
	var parts []string
	add := func(limit float64, unit string) {
		if limit > 0 {
			parts = append(parts, fmt.Sprint(limit, unit))
		}
	}
	add(r.faster, "×")
	add(float64(r.maxRequests), " requests")
	add(float64(r.maxMB), " MB")
	add(r.maxShare, " of its memory")
	for _, f := range r.figures {
		add(f.limit, " "+strings.Fields(f.name)[0])
	}
	return strings.Join(parts, ", ")
}
