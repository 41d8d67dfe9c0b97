package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"hull.dev/hull/internal/document"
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
		Use:     "login REGISTRY",
		Short:   "Log in to an OCI registry",
		Long:    "Check credentials, and put them in Docker's store. A login that Docker or Helm has made works without this.",
		Example: "  hull login registry.example.com -u ci --password-stdin < token",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			password, err := login.readPassword(app)
			if err != nil {
				return err
			}
			if err := app.finder.Login(cmd.Context(), args[0], login.username, password); err != nil {
				return err
			}
			return app.say("Logged in to %s.", args[0])
		},
	}
	login.register(cmd)
	app.registerTransport(cmd.Flags())
	return cmd
}

func newLogout(app *App) *cobra.Command {
	return &cobra.Command{
		Use:     "logout REGISTRY",
		Short:   "Remove a registry's credentials from Docker's store",
		Example: "  hull logout registry.example.com",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			helmHasSome, err := app.finder.Logout(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if helmHasSome {
				app.console.Warn("hull will go on using Helm's login; helm registry logout removes that")
			}
			return app.say("Logged out of %s.", args[0])
		},
	}
}
