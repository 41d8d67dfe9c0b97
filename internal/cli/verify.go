package cli

import (
	"github.com/spf13/cobra"
)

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
			// Check the provenance file, unless --verify-key alone was given.
			if !app.finder.Trust.NeedsSignature() || app.trust.keyring != "" {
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
