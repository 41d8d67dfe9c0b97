package cli

import (
	"context"

	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/stack/helmfile"
	"hull.dev/hull/internal/values/vals"
)

// newMachine gives a helmfile its ways to keys, secret stores and git, and has the console hide what they return.
func (app *App) newMachine(access inspect.SecretAccess) *helmfile.Machine {
	resolve := vals.Program()
	machine := &helmfile.Machine{
		Warn: app.console.Warn, Log: app.console.Note, Git: app.finder.Client,
		Decrypt: app.decrypterFor(access), Keyless: access == inspect.StandInSecrets,
		Vals: func(ctx context.Context, dir string, addresses []vals.Address) (vals.Secrets, error) {
			secrets, err := resolve(ctx, dir, addresses)
			app.console.masker.LearnTexts(secrets.Texts()...)
			return secrets, err
		},
	}
	app.console.named = machine.Named
	return machine
}
