package markup

import "fmt"

// Count returns a number with its noun, as in "1 object" and "2 objects".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
