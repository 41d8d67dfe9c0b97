// Image packs folders into hull's container image, and can push it. scripts/image.sh fills the folders, and runs it.
//
//	image -arch ARCH -o FILE [-push NAME] FOLDER...
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"runtime"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content/oci"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/retry"

	"hull.dev/hull/internal/sandbox/image"
)

// localName is the image's name in the file, and so on a node that imports the file.
const localName = "localhost/hull:dev"

var config = ocispec.ImageConfig{
	Entrypoint: []string{"/hull"},
	// A number, since the kubelet cannot check runAsNonRoot against a name.
	User: "65532:65532",
	Env:  []string{"PATH=/usr/local/bin:/usr/bin:/bin"},
}

func main() {
	arch := flag.String("arch", runtime.GOARCH, "the architecture of the programs in the folders")
	file := flag.String("o", "", "the file to write")
	name := flag.String("push", "", "also push the image under this name, such as registry.example/hull:1")
	flag.Parse()
	if err := run(context.Background(), *arch, *file, *name, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, arch, file, name string, folders []string) error {
	if file == "" || len(folders) == 0 {
		return errors.New("usage: image -arch ARCH -o FILE [-push NAME] FOLDER")
	}
	var layers []fs.FS
	for _, folder := range folders {
		layers = append(layers, os.DirFS(folder))
	}
	hull := image.Image{Arch: arch, Config: config, Layers: layers}
	if err := hull.Save(ctx, file, localName); err != nil {
		return err
	}
	fmt.Printf("Wrote %s, which holds %s for linux/%s.\n", file, localName, arch)
	if name == "" {
		return nil
	}
	pushed, err := push(ctx, file, name)
	if err != nil {
		return fmt.Errorf("push %s: %w", name, err)
	}
	fmt.Printf("Pushed %s@%s.\n", name, pushed.Digest)
	return nil
}

// push uses the logins that docker login and hull registry login have saved.
func push(ctx context.Context, file, name string) (ocispec.Descriptor, error) {
	repository, err := remote.NewRepository(name)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	if repository.Reference.ValidateReferenceAsTag() != nil {
		return ocispec.Descriptor{}, errors.New("the name needs a tag, as in registry.example/hull:1")
	}
	logins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{DetectDefaultNativeStore: true})
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	repository.Client = &auth.Client{Client: retry.DefaultClient, Cache: auth.NewCache(), Credential: credentials.Credential(logins)}
	// A registry on loopback, such as that of a kind cluster, has no certificate.
	host := (&url.URL{Host: repository.Reference.Registry}).Hostname()
	repository.PlainHTTP = host == "localhost" || net.ParseIP(host).IsLoopback()

	saved, err := oci.NewFromTar(ctx, file)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	return oras.Copy(ctx, saved, localName, repository, repository.Reference.Reference, oras.DefaultCopyOptions)
}
