package page

import (
	"encoding/xml"
	"fmt"
	"image"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/eval/page/browsertest"
	"github.com/troupe/troupe/internal/eval/report"
)

func TestAnSVGStandsAloneAndKeepsNamesAsText(t *testing.T) {
	run := sample(func(text string) string { return text + markup + "\x01\xff\uffff" })
	outside := regexp.MustCompile(`<script|<img|<foreignObject|href|url\(|var\(|="[\d.]+%"|ZgotmplZ`)
	for _, f := range run.Figures() {
		file := must(t)(SVG(f))
		var svg struct {
			Words []string `xml:"g>text"`
		}
		err := xml.Unmarshal([]byte(file), &svg)
		if err != nil || outside.MatchString(file) || !strings.Contains(strings.ReplaceAll(strings.Join(svg.Words, ""), " ", ""), strings.ReplaceAll(markup, " ", "")) {
			t.Errorf("%s: %v, %q, %q", f.Name, err, outside.FindString(file), svg.Words)
		}
	}
}

func TestFiguresHaveNamesForFiles(t *testing.T) {
	run := sample(plain)
	for _, title := range []string{"../../Chart", "CON", "", "Zürich / 北京"} {
		run.Results.Pictures = append(run.Results.Pictures, report.Picture{Title: title, Chart: new(report.Chart)})
	}
	var names []string
	for _, f := range run.Figures() {
		names = append(names, f.Name)
	}
	want := "table-column table-column-2 table-column-3 chart map chart-2 figure-con figure zürich-北京 learning-stage-return"
	if got := strings.Join(names, " "); got != want {
		t.Error(got)
	}
}

func TestALongRunNameLeavesRoomForTheTitle(t *testing.T) {
	name := slug("a"+strings.Repeat("北京", 100), "The pole")
	if !strings.HasSuffix(name, "-the-pole") || len(name) > 200 || !utf8.ValidString(name) {
		t.Error(name)
	}
}

// marks lists how a drawing's elements look, and where they are within it.
const marks = `(drawing => {
  const origin = drawing.getScreenCTM(), corner = drawing.tagName === "svg" ? drawing.getBoundingClientRect() : {x: origin.e, y: origin.f};
  const shown = [...drawing.querySelectorAll("path, line, circle, text")].filter(e => e.getClientRects().length > 0);
  return {X: corner.x + scrollX, Y: corner.y + scrollY, Marks: shown.map(e => {
    const style = getComputedStyle(e), box = e.getBoundingClientRect();
    const look = ["fill", "stroke", "stroke-width", "stroke-dasharray", "stroke-linecap", "opacity"].map(name => style.getPropertyValue(name));
    if (e.tagName === "text") look.push(style.fontSize, style.fontFamily, e.textContent);
    return {Look: [e.tagName, ...look].join(" "), X: box.x - corner.x, Y: box.y - corner.y, Width: box.width, Height: box.height};
  })};
})(document.querySelectorAll(".drawing")[%d])`

type drawing struct {
	X, Y  float64
	Marks []struct {
		Look string
		browsertest.Box
	}
}

func measure(tab *browsertest.Tab, index int) (d drawing) {
	tab.Eval(fmt.Sprintf(marks, index), &d)
	return d
}

// The figure on the page is given the size of the file's, since a page stretches it to the screen.
const fitToFile = `(figure => {
  figure.parentNode.style.display = "block";
  figure.style.width = (%v + figure.offsetWidth - figure.querySelector("h3").offsetWidth) + "px";
  const chart = figure.querySelector(".chart");
  if (chart) chart.style.paddingLeft = "%vpx";
  return [...figure.querySelectorAll("h3, li, .axis, .note, figcaption")].map(e => e.textContent).join(" ");
})(document.querySelectorAll("figure")[%d])`

func TestInChromiumEachSVGLooksAsItDoesOnThePage(t *testing.T) {
	run := sample(plain)
	steps := report.Series{Name: "a", Mark: report.Steps, Y: []float64{1, 5, 2, 8, 3, 3}}
	same := steps
	same.Name = "b"
	near := report.Series{Name: "c", Mark: report.Steps, Y: []float64{1.1, 5, 2.2, 8, 2.9, 3}}
	load := report.Series{Name: "load", Mark: report.Area, Backdrop: true, Y: []float64{0, 4, 1, 6, 2, 2}}
	run.Results.Pictures = append(run.Results.Pictures, report.Picture{Title: "close", Chart: &report.Chart{Series: []report.Series{steps, same, near, load}}})

	browser := browsertest.Start(t)
	page := browser.Open(saved(t, "report.html", must(t)(run.Page())), 1100)
	alone := browser.Open("about:blank", 1100)
	alone.Prefer("dark") // which a file ignores
	for i, f := range run.Figures() {
		alone.Go(saved(t, f.Name+".svg", must(t)(SVG(f))))
		c := layOutCard(f)
		var words, fileWords string
		page.Eval(fmt.Sprintf(fitToFile, c.width+0.01, c.Drawing.X-cardMargin, i), &words)
		alone.Eval(`[...document.querySelectorAll("text")].map(e => e.textContent).join(" ")`, &fileWords)
		for word := range strings.FieldsSeq(words) {
			if !strings.Contains(fileWords, word) {
				t.Errorf("%s lacks the word %q", f.Name, word)
			}
		}
		var cut []string
		alone.Eval(`[...document.querySelectorAll("text")].filter(e => {
		  const box = e.getBoundingClientRect(), file = document.documentElement;
		  return box.left < 0 || box.top < 0 || box.right > file.width.baseVal.value || box.bottom > file.height.baseVal.value;
		}).map(e => e.textContent)`, &cut)
		if len(cut) > 0 {
			t.Errorf("%s cuts off %q", f.Name, cut)
		}
		onPage := measure(page, i)
		inFile := measure(alone, 0)
		if len(onPage.Marks) != len(inFile.Marks) || len(onPage.Marks) < 5 {
			t.Fatalf("%s has %d marks on the page and %d alone", f.Name, len(onPage.Marks), len(inFile.Marks))
		}
		for j, a := range onPage.Marks {
			b := inFile.Marks[j]
			apart := slices.Max([]float64{math.Abs(a.X - b.X), math.Abs(a.Y - b.Y), math.Abs(a.Width - b.Width), math.Abs(a.Height - b.Height)})
			if a.Look != b.Look || apart > 1 {
				t.Errorf("%s has, on the page and alone:\n%v\n%v", f.Name, a, b)
				break
			}
		}

		size := frame{Width: c.width, Height: c.y}
		switch {
		case c.Chart != nil:
			size = c.Chart.frame
		case c.Plot != nil:
			size = c.Plot.frame
		case c.Network != nil:
			size.Height = c.Scale * c.Network.Height
		}
		shoot := func(tab *browsertest.Tab, x, y float64) image.Image {
			return tab.Picture(browsertest.Box{X: math.Round(x), Y: math.Round(y), Width: size.Width, Height: math.Floor(size.Height)})
		}
		shown := shoot(page, onPage.X, onPage.Y)
		alike := unlikeness(shown, shoot(alone, inFile.X, inFile.Y))
		shifted := unlikeness(shown, shoot(alone, inFile.X+4, inFile.Y+4))
		t.Logf("%s differs by %.3f, and by %.3f if it is moved 4 pixels", f.Name, alike, shifted)
		if alike > 0.03 || shifted < 0.1 {
			t.Errorf("%s does not look the same", f.Name)
		}
	}
}

// unlikeness is the difference of two pictures as a share of their ink, in squares that are large enough to forgive smoothing.
func unlikeness(a, b image.Image) float64 {
	const square = 8
	var differences, inks float64
	for top := 0; top+square <= a.Bounds().Dy(); top += square {
		for left := 0; left+square <= a.Bounds().Dx(); left += square {
			var difference [3]float64
			for i := range square * square {
				for k, picture := range []image.Image{a, b} {
					sign := float64(1 - 2*k)
					red, green, blue, _ := picture.At(left+i%square, top+i/square).RGBA()
					for j, light := range []uint32{red, green, blue} {
						difference[j] += sign * float64(light)
						inks += float64(0xFFFF - light)
					}
				}
			}
			differences += math.Abs(difference[0]) + math.Abs(difference[1]) + math.Abs(difference[2])
		}
	}
	return differences / inks
}
