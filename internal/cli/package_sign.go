package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"hull.dev/hull/internal/source/fetch/signature"
)

// signFlags are the flags with which hull package signs an archive.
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

// signer returns nil without --sign.
func (s *signFlags) signer(app *App) (*signature.Signer, error) {
	hasKeyFlag := anyTrue(s.key != "", s.passphraseFile != "", app.trust.keyring != "")
	switch {
	case !s.sign && hasKeyFlag:
		return nil, usagef("--key, --keyring and --passphrase-file need --sign")
	case !s.sign:
		return nil, nil
	case s.key == "":
		return nil, usagef("--sign needs --key")
	}
	signer, err := signature.NewSigner(app.trust.keyringFile(), s.key, func(owner string) ([]byte, error) {
		return s.readPassphrase(app, owner)
	})
	return &signer, err
}

// readPassphrase returns the first line of --passphrase-file, or else asks on the terminal.
func (s *signFlags) readPassphrase(app *App, owner string) ([]byte, error) {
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
}
