package report

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/sys/markup"
)

// generated is a stack, and the names of what its comment must not lose.
type generated struct {
	previews   []plan.Preview
	essentials []string
}

// generate makes releases of very different sizes. Each has up to so many risks, images and destroyed objects.
func generate(random *rand.Rand, releases, most int) (g generated) {
	upTo := func(n int) int { return random.IntN(n+1) >> random.IntN(6) }
	essential := func() string {
		g.essentials = append(g.essentials, fmt.Sprintf("e%dx", len(g.essentials)))
		return g.essentials[len(g.essentials)-1]
	}
	text := func(longest int) *document.Node {
		return document.NewString(strings.Repeat([]string{"a", "é", "`", "|", "@a <b>"}[random.IntN(5)], 1+upTo(longest)))
	}
	for range releases {
		p := upgradeOf(essential())
		for range upTo(most) {
			value := essential()
			p.Risks = append(p.Risks, risk.Risk{Kind: risk.Exposure, Value: value, Message: value + text(200).Text})
		}
		for range upTo(most) {
			p.Images = append(p.Images, plan.Image{From: "old", To: essential()})
		}
		for range upTo(most) {
			ref := refTo("Service", essential())
			p.Resources = append(p.Resources, plan.Resource{Ref: ref, Action: plan.Delete})
			p.Risks = append(p.Risks, risk.Risk{Kind: risk.Destroy, Object: ref, Message: ref.Name + text(100).Text})
		}
		for i := range upTo(1000 / releases) {
			r := plan.Resource{Ref: refTo("Deployment", fmt.Sprint("d", i)), Action: plan.Update, Restarts: true}
			for range upTo(20) {
				r.Fields = append(r.Fields, plan.Field{Path: "spec", To: text(300)})
			}
			manifest := document.NewMap(document.Field{Key: "data", Value: text(2000)})
			p.Resources = append(p.Resources, r, plan.Resource{Ref: refTo("ConfigMap", "c"), Action: plan.Create, Object: manifest})
			p.Defaults = append(p.Defaults, plan.Default{Value: "key", To: text(100)})
		}
		g.previews = append(g.previews, p)
	}
	return g
}

var essentialName = regexp.MustCompile(`e\d+x`)

func TestCommentLosesDetailsFirst(t *testing.T) {
	cut := 0
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		releases := 1 + random.IntN(30)
		g := generate(random, releases, 500/releases) // All these names fit, though their messages may not.
		comment := written(t, Markdown, g.previews...)
		if len(comment) > markup.CommentLimit || !strings.HasSuffix(comment, " to destroy.\n") {
			t.Fatalf("seed %d: the comment has %d bytes, or lacks its last line", seed, len(comment))
		}
		named := map[string]bool{}
		for _, name := range essentialName.FindAllString(comment, -1) {
			named[name] = true
		}
		if len(named) != len(g.essentials) {
			t.Errorf("seed %d: the comment names %d of %d", seed, len(named), len(g.essentials))
		}
		if strings.Contains(comment, "Left out to fit") {
			cut++
		}
	}
	if cut < 20 {
		t.Errorf("only %d comments had to be cut", cut)
	}
}

var (
	countOfRest   = regexp.MustCompile(`and (\d+) more|(\d+) not shown`)
	releaseOfRisk = regexp.MustCompile(" in `e\\d+x`")
)

// shownOrCounted adds the names in a part of a comment to the numbers that stand for the others.
func shownOrCounted(text string) int {
	n := len(essentialName.FindAllString(text, -1))
	for _, match := range countOfRest.FindAllStringSubmatch(text, -1) {
		more, _ := strconv.Atoi(match[1] + match[2])
		n += more
	}
	return n
}

func TestCommentCountsWhatDoesNotFit(t *testing.T) {
	for seed, size := range [][2]int{{1, 20_000}, {5, 5000}, {200, 100}, {2000, 3}} {
		g := generate(rand.New(rand.NewPCG(uint64(seed), 1)), size[0], size[1])
		comment := written(t, Markdown, g.previews...)
		if len(comment) > markup.CommentLimit || !countOfRest.MatchString(comment) {
			t.Fatalf("%v: the comment has %d bytes, or counts nothing", size, len(comment))
		}
		var risks, images, destroyed, releases int
		for line := range strings.Lines(comment) {
			if cells := strings.Split(line, " | "); len(cells) > 3 && !strings.HasPrefix(line, "| Release") {
				releases += shownOrCounted(cells[0])
				images += shownOrCounted(cells[len(cells)-3])
				destroyed += shownOrCounted(cells[len(cells)-1])
			} else if strings.HasPrefix(line, "- ") {
				risks += shownOrCounted(releaseOfRisk.ReplaceAllString(line, ""))
			}
		}
		for _, p := range g.previews {
			risks -= len(p.Risks)
			images -= len(p.Images)
			destroyed -= len(rowOf("", p).Destroyed)
			releases--
		}
		if got := [4]int{risks, images, destroyed, releases}; got != [4]int{} {
			t.Errorf("%v: the counts of risks, images, destroyed objects and releases are off by %v", size, got)
		}
	}
}

func TestCommentSharesItsRoom(t *testing.T) {
	withFields := func(name string, counts ...int) plan.Preview {
		p := upgradeOf(name)
		for i, count := range counts {
			r := plan.Resource{Ref: refTo("ConfigMap", "c"), Action: plan.Update}
			for range count {
				r.Fields = append(r.Fields, plan.Field{Path: fmt.Sprint(name, i, "."), To: document.NewString(strings.Repeat("x", 50))})
			}
			p.Resources = append(p.Resources, r)
		}
		return p
	}
	large := withFields("large", 9000, 5)
	large.Resources[0].Refused = "the last of many entries"
	comment := written(t, Markdown, large, withFields("other", 3000), withFields("small", 20))
	first, second := strings.Count(comment, "large0."), strings.Count(comment, "other0.")
	if first < 300 || second < 300 {
		t.Errorf("the two large releases have %d and %d fields", first, second)
	}
	for text, want := range map[string]int{"small0.": 20, "large1.": 5, "the last of many entries": 1} {
		if got := strings.Count(comment, text); got != want {
			t.Errorf("the comment has %q %d times, want %d", text, got, want)
		}
	}
}
