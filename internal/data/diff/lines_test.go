package diff

import (
	"strings"
	"testing"
)

func TestLines(t *testing.T) {
	text := strings.NewReplacer(" ", "\n").Replace
	for _, c := range []struct{ old, new, want string }{
		{"a b ", "a b ", ""},
		{"", "a b ", "@@ -0,0 +1,2 @@|+a|+b"},
		{"a b c", "a x z", "@@ -1,3 +1,3 @@| a|-b|-c|+x|+z"},
		{"a b ", "a b", `@@ -1,2 +1,2 @@| a|-b|+b|\ no line break at the end`},
		{"1 2 3 4 5 6 7 8 9 ", "1 2 3 4 6 7 8 9 ", "@@ -2,7 +2,6 @@| 2| 3| 4|-5| 6| 7| 8"},
		{"a 1 2 3 4 5 6 b ", "1 2 3 4 5 6 ", "@@ -1,8 +1,6 @@|-a| 1| 2| 3| 4| 5| 6|-b"},
		{"a 1 2 3 4 5 6 7 b ", "1 2 3 4 5 6 7 ", "@@ -1,4 +1,3 @@|-a| 1| 2| 3|@@ -6,4 +5,3 @@| 5| 6| 7|-b"},
		{"\ta\r ", "\ta ", "@@ -1,1 +1,1 @@|-\ta\\r|+\ta"},
	} {
		if got := strings.Join(Lines(text(c.old), text(c.new)), "|"); got != c.want {
			t.Errorf("%q to %q:\n got %s\nwant %s", c.old, c.new, got, c.want)
		}
	}
}
