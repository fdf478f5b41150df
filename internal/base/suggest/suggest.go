// Package suggest finds the name that a user probably meant, for "did you
// mean" errors. It knows nothing of what the names stand for.
package suggest

import (
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// longest bounds the quadratic cost of an edit distance. No typed name is longer.
const longest = 256

var separators = strings.NewReplacer("-", "", "_", "")

// Closest returns the known name nearest to word, ignoring case, hyphens and
// underscores. A name is near if at most two edits, or one in three letters,
// turn the word into it; failing that, if it starts with the word. Ties go to
// the earlier name. It reports false if nothing is near.
func Closest(word string, known []string) (string, bool) {
	word = fold(word)
	letters := utf8.RuneCountInString(word)
	if letters == 0 || letters > longest {
		return "", false
	}
	// Some of the word must survive, or "x" would suggest any short name.
	allowed := min(max(2, letters/3), letters-1)
	best := ""
	bestDistance := allowed + 2
	for _, name := range known {
		folded := fold(name)
		distance := allowed + 2
		if letters >= 3 && strings.HasPrefix(folded, word) {
			distance = allowed + 1
		}
		if utf8.RuneCountInString(folded) <= letters+allowed {
			if d := levenshtein.ComputeDistance(word, folded); d <= allowed {
				distance = d
			}
		}
		if distance < bestDistance {
			best = name
			bestDistance = distance
		}
	}
	return best, best != ""
}

func fold(name string) string { return separators.Replace(strings.ToLower(name)) }
