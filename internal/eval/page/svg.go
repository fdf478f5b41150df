package page

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/troupe/troupe/internal/eval/report"
)

// A Figure is one of a page's drawings, to take away.
type Figure struct {
	Name  string // for its file: lower-case letters, digits and hyphens, and no other figure's
	drawn figure
	small bool
}

// Figures returns all that the run's page draws, in its order.
func (r *Run) Figures() []Figure { return r.page().figures() }

func (p *page) figures() (all []Figure) {
	taken := map[string]bool{}
	var collect func(sections []section, prefix string)
	collect = func(sections []section, prefix string) {
		for _, s := range sections {
			for _, f := range s.Figures {
				if f.Fault != "" {
					continue
				}
				stem := slug(prefix+" "+s.Prefix, f.Title)
				name := stem
				for i := 2; taken[name]; i++ {
					name = fmt.Sprint(stem, "-", i)
				}
				taken[name] = true
				all = append(all, Figure{Name: name, drawn: f, small: s.Small})
			}
			collect(s.Sections, prefix+" "+s.Prefix)
		}
	}
	collect(p.Sections, "")
	return all
}

// deviceName matches the names that Windows keeps for itself, whatever follows their dot.
var deviceName = regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)$`)

// slug makes some titles a file's name that every system takes. Each is cut on its own, so that a long one leaves room for the next.
func slug(titles ...string) string {
	const longest = 90 // bytes
	var words []string
	for _, title := range titles {
		title = strings.ToLower(title)
		title = title[:min(len(title), longest)] // half a letter is none, and is dropped
		words = append(words, strings.FieldsFunc(title, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })...)
	}
	name := strings.Join(words, "-")
	if deviceName.MatchString(name) {
		return "figure-" + name
	}
	return cmp.Or(name, "figure")
}

// Chart returns the figure's data, or nil if it is a map or a column of a table.
func (f Figure) Chart() *report.Chart {
	if f.drawn.Chart == nil {
		return nil
	}
	return f.drawn.Chart.source
}

// Plot draws one column of a table as an SVG file.
func Plot(t *report.Table, column int) ([]byte, error) {
	return SVG(Figure{drawn: plotFigure(t, column), small: true})
}

// SVG returns a file that needs no other, with some figures one under another. Their marks
// come from the page's templates and style sheet, in its light colours.
func SVG(figures ...Figure) ([]byte, error) {
	if len(figures) == 0 {
		return nil, errors.New("there is no figure to draw")
	}
	file := sheet{Style: fileStyle()}
	for _, f := range figures {
		c := layOutCard(f)
		c.Top = file.Height
		file.Cards = append(file.Cards, c)
		file.Width = max(file.Width, c.width+2*cardMargin)
		file.Height += c.y + cardMargin
	}
	var svg bytes.Buffer
	err := templates().ExecuteTemplate(&svg, "sheet", file)
	return bytes.Map(allowedInXML, svg.Bytes()), err
}

type sheet struct {
	Width, Height float64
	Style         template.CSS
	Cards         []*card
}

// allowedInXML replaces what would make a reader refuse the whole file.
func allowedInXML(r rune) rune {
	if r < ' ' && r != '\n' && r != '\t' || r == 0xFFFE || r == 0xFFFF {
		return unicode.ReplacementChar
	}
	return r
}

// fileStyle is the figures' style sheet with the light colours in place of its variables, which drawing programs lack.
var fileStyle = sync.OnceValue(func() template.CSS {
	pageStyle, _ := sources.ReadFile("page.css") // both are embedded
	style, _ := sources.ReadFile("figure.css")
	var colours []string // a Replacer takes the first pair that matches, and the light colours come first
	for _, pair := range regexp.MustCompile(`(--\w+): (#\w+)`).FindAllStringSubmatch(string(pageStyle), -1) {
		colours = append(colours, "var("+pair[1]+")", pair[2])
	}
	return template.CSS(strings.NewReplacer(colours...).Replace(string(style)))
})
