// Command hull is a Kubernetes package manager that knows how the package on
// disk, what was last applied and what is running differ.
package main

import (
	"os"

	"hull.dev/hull/internal/cli"
)

func main() { os.Exit(cli.Main()) }
