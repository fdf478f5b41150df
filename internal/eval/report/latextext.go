package report

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// latexSigns are the characters that LaTeX would obey, join to a neighbour, or set as others.
// The typewriter font has all of ASCII in its usual place, whatever the document's encoding.
var latexSigns = map[rune]string{
	'&': `\&`, '%': `\%`, '#': `\#`, '$': `\symbol{36}`, '[': `{[}`, ']': `{]}`, '*': `{*}`,
	'\\': `\texttt{\symbol{92}}`, '{': `\texttt{\symbol{123}}`, '}': `\texttt{\symbol{125}}`, '_': `\texttt{\symbol{95}}`,
	'^': `\texttt{\symbol{94}}`, '~': `\texttt{\symbol{126}}`, '"': `\texttt{\symbol{34}}`, '`': `\texttt{\symbol{96}}`,
	'<': `$<$`, '>': `$>$`, '|': `$|$`,

	'±': `$\pm$`, '−': `$-$`, '×': `$\times$`, '≤': `$\leq$`, '≥': `$\geq$`, '≈': `$\approx$`, '→': `$\rightarrow$`, '·': `$\cdot$`,
	'°': `$^\circ$`, '²': `$^2$`, 'µ': `$\mu$`, 'μ': `$\mu$`, 'α': `$\alpha$`, 'β': `$\beta$`, 'γ': `$\gamma$`, 'δ': `$\delta$`,
	'ε': `$\varepsilon$`, 'λ': `$\lambda$`, 'σ': `$\sigma$`, 'Δ': `$\Delta$`, '–': `{--}`, '—': `{---}`, '…': `\ldots{}`,
	'‘': "{`}", '’': `{'}`, '“': "{``}", '”': `{''}`, '\u00a0': `~`,
	'ß': `{\ss}`, 'æ': `{\ae}`, 'Æ': `{\AE}`, 'œ': `{\oe}`, 'Œ': `{\OE}`, 'ø': `{\o}`, 'Ø': `{\O}`, 'ł': `{\l}`, 'Ł': `{\L}`, 'ı': `{\i}`,
}

// latexAccents are the commands for Unicode's combining marks.
var latexAccents = map[rune]string{
	'\u0300': "`", '\u0301': `'`, '\u0302': `^`, '\u0303': `~`, '\u0304': `=`, '\u0306': `u`, '\u0307': `.`,
	'\u0308': `"`, '\u030a': `r`, '\u030b': `H`, '\u030c': `v`, '\u0323': `d`, '\u0327': `c`,
}

// latexText returns ASCII that sets some text as it is, and can do nothing else.
func latexText(text string) string {
	const longestWord = 16 // in digits' widths, after which a line may break anywhere
	var set strings.Builder
	var previous rune
	word := 0.0
	for _, r := range norm.NFC.String(Printable(text)) {
		word += latexRuneWidth(r)
		if r == ' ' {
			word = 0
		}
		if word > longestWord {
			set.WriteString(`\allowbreak{}`)
			word = latexRuneWidth(r)
		} else if r == previous && strings.ContainsRune("-',", r) { // two would be one other sign
			set.WriteString(`\kern0pt{}`)
		}
		set.WriteString(latexRune(r))
		previous = r
	}
	return set.String()
}

func latexRune(r rune) string {
	if sign, known := latexSigns[r]; known {
		return sign
	}
	if r < unicode.MaxASCII {
		return string(r)
	}
	parts := []rune(norm.NFD.String(string(r)))
	if len(parts) == 2 && parts[0] < unicode.MaxASCII && unicode.IsLetter(parts[0]) && latexAccents[parts[1]] != "" {
		return fmt.Sprintf(`\%s{%c}`, latexAccents[parts[1]], parts[0])
	}
	return fmt.Sprintf(`\unichar{%04X}`, r)
}

// latexLength estimates the room that some text takes, in widths of a digit.
func latexLength(text string) int {
	var width float64
	for _, r := range Printable(text) {
		width += latexRuneWidth(r)
	}
	return int(math.Ceil(width))
}

func latexRuneWidth(r rune) float64 {
	switch {
	case strings.HasPrefix(latexRune(r), `\unichar`):
		return 10
	case strings.ContainsRune("MW—", r):
		return 2.1
	case strings.ContainsRune("mw%&#@=+<>", r) || unicode.IsUpper(r) || r > unicode.MaxASCII:
		return 1.65
	case strings.ContainsRune(" .,:;il'", r):
		return 0.7
	}
	return 1.05
}
