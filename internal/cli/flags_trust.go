package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/source/fetch/signature"
)

// trustFlags say who must have signed what is fetched.
type trustFlags struct {
	verify           bool
	keyring, keyFile string
}

func (t *trustFlags) register(flags *pflag.FlagSet) {
	rarely(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(&t.keyFile, "verify-key", "", "accept only packages signed with the cosign key in this `file`")
		flags.BoolVar(&t.verify, "verify", false, "accept only packages whose provenance file is signed by a key on --keyring")
	})
	t.registerKeyring(flags)
}

func (t *trustFlags) registerKeyring(flags *pflag.FlagSet) {
	rarely(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(&t.keyring, "keyring", "", "the `file` of PGP keys (default ~/.gnupg/pubring.gpg)")
	})
}

// keyringFile returns --keyring, or else GnuPG's pubring.gpg, which is also Helm's first choice.
func (t *trustFlags) keyringFile() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(t.keyring, filepath.Join(cmp.Or(os.Getenv("GNUPGHOME"), filepath.Join(home, ".gnupg")), "pubring.gpg"))
}

// readTrust gives the finder the keys that packages must be signed with. It runs before every command.
func (app *App) readTrust(cmd *cobra.Command) error {
	flags := cmd.Flags()
	switch {
	case app.trust.verify:
		app.finder.Trust.Keyring = app.trust.keyringFile()
	case flags.Changed("keyring") && keyringNeedsVerify(cmd):
		return usagef("--keyring needs --verify")
	}
	// This asks whether the flag was given, and not for its value, so that --verify-key "$UNSET" fails and is not skipped.
	if !flags.Changed("verify-key") {
		return nil
	}
	data, err := os.ReadFile(app.trust.keyFile)
	if err != nil {
		return fmt.Errorf("--verify-key takes the file of a public key: %w", err)
	}
	keys, err := signature.ParseKeys(app.trust.keyFile, data)
	app.finder.Trust.Keys = append(app.finder.Trust.Keys, keys)
	return err
}

// keyringNeedsVerify reports whether --keyring alone would do nothing. It has another use in the commands that
// lack --verify, and in a stack, whose helmfile can ask for verification itself.
func keyringNeedsVerify(cmd *cobra.Command) bool {
	return cmd.Flags().Lookup("verify") != nil && cmd.Parent().Name() != "stack"
}
