package stack

import "slices"

// Command is what a run does, in helmfile's word for it. Hooks see that word as .HelmfileCommand.
type Command string

// The commands that have hooks. Diff stands for both plan and drift.
const (
	List     Command = "list"
	Template Command = "template"
	Diff     Command = "diff"
	Status   Command = "status"
	Apply    Command = "apply"
	Sync     Command = "sync"
	Destroy  Command = "destroy"
)

func (c Command) writes() bool { return slices.Contains([]Command{Apply, Sync, Destroy}, c) }
