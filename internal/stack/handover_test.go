package stack

import (
	"strings"
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
)

func TestFindMoves(t *testing.T) {
	door := object.Ref{APIVersion: "v1", Kind: "ServiceAccount", Namespace: "prod", Name: "door"}
	ownerOf := func(name string) object.Owner { return object.Owner{Tool: object.Hull, Namespace: "prod", Name: name} }
	type cast struct{ old, new, third *party }
	for name, c := range map[string]struct {
		edit func(cast)
		want string
	}{
		"one drops it and one renders it": {func(cast) {}, "new"},
		"the giver is another stack's":    {func(c cast) { c.old.gives = false }, ""},
		"the receiver is not wanted":      {func(c cast) { c.new.receives = false }, ""},
		"the receiver has no survey":      {func(c cast) { c.new.survey = nil }, ""},
		"the clusters differ":             {func(c cast) { c.new.survey.Server = "elsewhere" }, ""},
		"a stranger has taken it":         {func(c cast) { c.old.survey.Drops[0].Holder = ownerOf("stranger") }, ""},
		"a killed run has marked it":      {func(c cast) { c.old.survey.Drops[0].Holder = ownerOf("new") }, "new"},
		"an earlier run has deployed it": {func(c cast) {
			c.old.survey.Drops[0].Holder = ownerOf("new")
			c.new.survey.Applies[door.ID()] = deploy.Applied{Deployed: true}
		}, "new earlier"},
		"two want it": {func(c cast) { c.third.survey.Applies[door.ID()] = deploy.Applied{} }, "new rival"},
		"of two, one is selected": {func(c cast) {
			c.third.survey.Applies[door.ID()] = deploy.Applied{}
			c.new.chosen = false
		}, "third"},
		"a hook's object becomes an ordinary one": {func(c cast) { c.old.survey.Drops[0].Hook = true }, "new"},
		"it stays a hook's": {func(c cast) {
			c.old.survey.Drops[0].Hook = true
			c.new.survey.Applies[door.ID()] = deploy.Applied{Hook: true}
		}, ""},
	} {
		var parties []*party
		for _, name := range []string{"old", "new", "third"} {
			survey := &deploy.Survey{Owner: ownerOf(name), Applies: map[object.ID]deploy.Applied{}}
			parties = append(parties, &party{name: name, survey: survey, chosen: true, gives: true, receives: true})
		}
		parties[0].survey.Drops = []deploy.Dropped{{Ref: door, Holder: ownerOf("old")}}
		parties[1].survey.Applies[door.ID()] = deploy.Applied{}
		c.edit(cast{parties[0], parties[1], parties[2]})

		var words []string
		for _, m := range findMoves(parties) {
			words = append(words, m.to.name)
			if m.earlier {
				words = append(words, "earlier")
			}
			if m.rival != nil {
				words = append(words, "rival")
			}
		}
		if got := strings.Join(words, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
