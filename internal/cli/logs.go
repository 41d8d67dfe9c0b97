package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/release"
)

func addNoLogs(flags *pflag.FlagSet, noLogs *bool) {
	flags.BoolVar(noLogs, "no-logs", false, "do not show or record the logs of containers that fail")
}

// addHideLogs is --no-logs for a command that only reads the record.
func addHideLogs(flags *pflag.FlagSet, noLogs *bool) {
	flags.BoolVar(noLogs, "no-logs", false, "leave out the logs that a failed revision has recorded")
}

// logsText sets logs apart from hull's own lines. The bar also keeps a CI system from taking a line for one of its commands.
func logsText(logs ...release.Log) string {
	var text strings.Builder
	for _, log := range logs {
		fmt.Fprintf(&text, "  log of pod %s, container %s:\n", log.Pod, log.Container)
		for line := range strings.Lines(log.Text) {
			text.WriteString("  | " + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return text.String()
}

// withLogsText returns an error's message, and below it the logs that may explain it.
func withLogsText(err error) string {
	return strings.TrimSuffix(err.Error()+"\n"+logsText(deploy.LogsOf(err)...), "\n")
}

// Show prints the log of a container that has crashed during a wait.
func (c *console) Show(log release.Log) { c.print(strings.TrimSuffix(logsText(log), "\n")) }
