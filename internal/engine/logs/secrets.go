package logs

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/object"
)

// secretReference is a Secret that a pod's processes can read.
type secretReference struct {
	name     string
	optional bool
}

// secretsOf returns the Secrets in a pod's variables and volumes. It leaves out imagePullSecrets, which no process gets to see.
func secretsOf(pod object.Object) []secretReference {
	var references []secretReference
	for n := range pod.Get("spec").All() {
		// A variable has secretKeyRef, envFrom and most volume plugins have secretRef, and plain and projected volumes have secret.
		reference := cmp.Or(n.Get("secretKeyRef"), n.Get("secretRef"), n.Get("secret"), n.Get("nodePublishSecretRef"), n.Get("azureFile"))
		if name := cmp.Or(reference.GetText("name"), reference.GetText("secretName")); name != "" {
			references = append(references, secretReference{name, reference.Get("optional").IsTrue()})
		}
	}
	slices.SortStableFunc(references, func(a, b secretReference) int { return cmp.Compare(a.name, b.name) })
	return slices.Compact(references)
}
