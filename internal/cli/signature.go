package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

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

// keyringFile is where Helm looks.
func (t *trustFlags) keyringFile() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(t.keyring, filepath.Join(cmp.Or(os.Getenv("GNUPGHOME"), filepath.Join(home, ".gnupg")), "pubring.gpg"))
}

// readTrust comes before any command runs.
func (app *App) readTrust(cmd *cobra.Command) error {
	flags := cmd.Flags()
	switch {
	case app.trust.verify:
		app.finder.Trust.Keyring = app.trust.keyringFile()
	case flags.Changed("keyring") && flags.Lookup("verify") != nil && cmd.Parent().Name() != "stack":
		return usagef("--keyring needs --verify")
	}
	if !flags.Changed("verify-key") {
		return nil
	}
	data, err := os.ReadFile(app.trust.keyFile) // An empty variable must not turn the check off.
	if err != nil {
		return fmt.Errorf("--verify-key takes the file of a public key: %w", err)
	}
	keys, err := signature.ParseKeys(app.trust.keyFile, data)
	app.finder.Trust.Keys = append(app.finder.Trust.Keys, keys)
	return err
}

func newVerify(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify PACKAGE",
		Short: "Check who signed a package",
		Long:  "Check a package's PGP provenance file or, with --verify-key, its cosign signature.",
		Example: `  hull verify web-1.2.0.tgz --keyring team.gpg
  hull verify oci://registry.example.com/charts/web --version 1.2.0 --verify-key cosign.pub`,
		Annotations: commonFlags("keyring verify-key version"),
		Args:        arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !app.finder.Trust.Asks() || app.trust.keyring != "" {
				app.finder.Trust.Keyring = app.trust.keyringFile()
			}
			src, err := app.finder.Open(cmd.Context(), app.packageAt(args[0]))
			if err != nil {
				return err
			}
			return app.say("%s", src.Package().Source)
		},
	}
	cmd.Flags().StringVar(&app.spec.Version, "version", "", "the package's version, or a SemVer `constraint`")
	cmd.Flags().StringVar(&app.trust.keyFile, "verify-key", "", "check the signature with the cosign public key in this `file`")
	app.trust.registerKeyring(cmd.Flags())
	app.registerAccess(cmd.Flags())
	return cmd
}

// signFlags are those of hull package.
type signFlags struct {
	sign                bool
	key, passphraseFile string
}

func (s *signFlags) register(app *App, flags *pflag.FlagSet) {
	flags.BoolVar(&s.sign, "sign", false, "sign the archive, and write its provenance file")
	flags.StringVar(&s.key, "key", "", "sign with the key on --keyring whose owner has this `name`")
	flags.StringVar(&s.passphraseFile, "passphrase-file", "", "the `file` with that key's passphrase, or - for standard input")
	app.trust.registerKeyring(flags)
}

// signer returns nil unless something is to be signed.
func (s *signFlags) signer(app *App) (*signature.Signer, error) {
	switch {
	case !s.sign && s.key+s.passphraseFile+app.trust.keyring != "":
		return nil, usagef("--key, --keyring and --passphrase-file need --sign")
	case !s.sign:
		return nil, nil
	case s.key == "":
		return nil, usagef("--sign needs --key")
	}
	signer, err := signature.NewSigner(app.trust.keyringFile(), s.key, func(owner string) ([]byte, error) {
		if s.passphraseFile != "" {
			file, err := app.localFiles(s.passphraseFile)
			line, _, _ := bytes.Cut(file.Data, []byte("\n"))
			return bytes.TrimSuffix(line, []byte("\r")), err
		}
		if !term.IsTerminal(int(os.Stdin.Fd())) {
			return nil, errors.New("it has a passphrase; pass --passphrase-file")
		}
		fmt.Fprintf(app.Stderr, "Passphrase for %q: ", owner)
		defer fmt.Fprintln(app.Stderr)
		return term.ReadPassword(int(os.Stdin.Fd()))
	})
	return &signer, err
}
