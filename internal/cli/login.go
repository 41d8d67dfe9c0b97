package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"hull.dev/hull/internal/data/document"
)

type loginFlags struct {
	username, password string
	fromStdin          bool
}

func (l *loginFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&l.username, "username", "u", "", "the user's `name`")
	cmd.Flags().StringVarP(&l.password, "password", "p", "", "the `password` or token; other users of this machine can see it")
	cmd.Flags().BoolVar(&l.fromStdin, "password-stdin", false, "read the password or token from standard input")
	cmd.MarkFlagsMutuallyExclusive("password", "password-stdin")
}

func (l *loginFlags) given() bool { return anyTrue(l.username != "", l.password != "", l.fromStdin) }

// readPassword takes the password from a flag or standard input, or else asks for it on a terminal.
func (l *loginFlags) readPassword(app *App) (string, error) {
	terminal, isFile := app.Stdin.(*os.File)
	switch {
	case l.username == "":
		return "", usagef("--username is needed")
	case l.password != "":
		return l.password, nil
	case l.fromStdin:
		data, err := document.ReadAll("stdin", app.Stdin, document.MaxFileSize)
		return strings.TrimRight(string(data), "\r\n"), err
	case !isFile || !term.IsTerminal(int(terminal.Fd())):
		return "", usagef("a password is needed; pass it with --password-stdin")
	}
	fmt.Fprint(app.Stderr, "Password: ")
	defer fmt.Fprintln(app.Stderr)
	typed, err := term.ReadPassword(int(terminal.Fd()))
	return string(typed), err
}

func newLogin(app *App) *cobra.Command {
	var login loginFlags
	cmd := &cobra.Command{
		Use:   "login REGISTRY",
		Short: "Log in to an OCI registry",
		Long: `Check credentials for an OCI registry, and save them in Docker's store. If Helm has a login for the
registry, they replace that instead. You do not need this if Docker or Helm is logged in already.`,
		Example: `  # Ask for the password.
  hull login registry.example.com -u ana
  # Read a token from a file.
  hull login registry.example.com -u ci --password-stdin <token`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			password, err := login.readPassword(app)
			if err != nil {
				return err
			}
			if err := app.finder.SaveLogin(cmd.Context(), args[0], login.username, password); err != nil {
				return err
			}
			return app.say("Logged in to %s.", args[0])
		},
	}
	login.register(cmd)
	app.registerTransport(cmd.Flags())
	rarely(cmd.Flags(), func(flags *pflag.FlagSet) {
		flags.BoolVar(&app.finder.TLS.Insecure, "insecure", false, "the same as --insecure-skip-tls-verify")
	})
	return cmd
}

func newLogout(app *App) *cobra.Command {
	return &cobra.Command{
		Use:   "logout REGISTRY",
		Short: "Remove a registry's credentials from Docker's store and Helm's",
		Example: `  hull logout registry.example.com
  hull logout localhost:5000`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := app.finder.Logout(cmd.Context(), args[0]); err != nil {
				return err
			}
			return app.say("Logged out of %s.", args[0])
		},
	}
}

func newRegistry(app *App) *cobra.Command {
	cmd := newGroup("registry", "Log in to an OCI registry or out of it, with Helm's command names",
		"  hull registry login registry.example.com -u ci\n  hull registry logout registry.example.com")
	for _, sub := range []*cobra.Command{newLogin(app), newLogout(app)} {
		sub.Example = strings.ReplaceAll(sub.Example, "hull ", "hull registry ")
		cmd.AddCommand(sub)
	}
	return cmd
}
