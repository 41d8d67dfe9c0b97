// Command datadiff compares the data in two files or directories, and names each change by its path.
package main

import (
	"os"

	"hull.dev/hull/internal/diffcli"
)

func main() { os.Exit(diffcli.Main()) }
