package main

import (
	"fmt"
	"strings"
	"time"
)

// line returns a row's line of the Markdown table.
func line(r row, mode string, own, peer measure) string {
	name, ownTime := r.name, seconds(own.time)
	var peerTime, ratio, requests, peerMemory, target string
	if own.requests > 0 {
		requests = fmt.Sprint(own.requests)
	}
	if mode == "large" {
		name = "10 × " + name
	} else if r.peer != "" {
		peerTime = seconds(peer.time)
		ratio = fmt.Sprintf("%.1f", speedup(own, peer))
		peerMemory = megabytes(peer)
	}
	if len(r.figures) > 0 { // The figures replace the time and the requests.
		var figures []string
		for i, f := range r.figures {
			figures = append(figures, fmt.Sprintf("%.2g %s", own.figures[i], f.name))
		}
		ownTime = strings.Join(figures, ", ")
		requests = ""
	}
	if hasTargets(mode) {
		target = r.target() + ": met"
		if r.missesTarget(own, peer) {
			target = r.target() + ": MISSED"
		}
	}
	return "| " + strings.Join([]string{name, ownTime, peerTime, ratio, requests, megabytes(own), peerMemory, target}, " | ") + " |"
}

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

// missesTarget checks each limit that is not zero.
func (r row) missesTarget(own, peer measure) bool {
	switch {
	case r.faster > 0 && speedup(own, peer) < r.faster:
		return true
	case r.maxRequests > 0 && own.requests > r.maxRequests:
		return true
	case r.maxMB > 0 && own.megabytes >= r.maxMB:
		return true
	case r.maxShare > 0 && float64(own.megabytes) >= r.maxShare*float64(peer.megabytes):
		return true
	}
	for i, f := range r.figures {
		if own.figures[i] > f.limit {
			return true
		}
	}
	return false
}

func speedup(own, peer measure) float64 { return peer.time.Seconds() / own.time.Seconds() }

func seconds(d time.Duration) string { return fmt.Sprintf("%.3g s", d.Seconds()) }

func megabytes(m measure) string { return fmt.Sprintf("%d MB", m.megabytes) }
