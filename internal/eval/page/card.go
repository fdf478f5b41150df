package page

import (
	"fmt"
	"math"
	"strings"
)

// A card is a figure laid out for a file. It places the words and legends that a browser places on a page.
type card struct {
	figure
	Top     float64 // in the file
	Words   []cardWords
	Keys    []cardKey
	Drawing point   // its top left corner
	Scale   float64 // of a network

	width, y float64 // within the margins, and how far down it is filled
}

type cardWords struct {
	point
	Class, Text string
}

// A cardKey is the mark of an entry in a legend.
type cardKey struct {
	point
	Class string
	Round bool
}

// The sizes, in pixels, are those of page.css on a desktop. A small card is the narrowest with a wide chart's ticks.
const (
	cardMargin       = 18
	cardWidth        = 938
	smallCardWidth   = 502
	chartHeight      = 225
	smallChartHeight = 124
	legendType       = 13
)

func layOutCard(f Figure) *card {
	c := &card{figure: f.drawn, width: cardWidth, y: 10}
	height := float64(chartHeight)
	if f.small {
		c.width = smallCardWidth
		height = smallChartHeight
	}
	c.write(c.Title, "title", 17) // bold type of 15 is that wide
	switch {
	case c.Chart != nil:
		c.legend(c.Chart.Legend)
		c.write(c.Chart.YTitle, "caption small", 12)
		gutter := math.Ceil(textWidth(strings.Repeat("0", c.Chart.Gutter), 12)) + 10
		c.Chart = c.Chart.within(frame{Width: c.width - gutter - 16, Height: height})
		c.Drawing = point{X: cardMargin + gutter, Y: c.y + 14}
		c.y = c.Drawing.Y + height + 26
		c.write(c.Chart.XTitle, "caption small centred", 12)
	case c.Network != nil:
		c.legend(c.Network.Legend)
		wide := *c.Network
		wide.Scales = wide.Scales[:1]
		c.Network = &wide
		c.Scale = c.width / side
		c.Drawing = point{X: cardMargin, Y: c.y}
		c.y += math.Ceil(c.Scale * wide.Height)
		c.shades(wide.NodeLoad, "", true)
		c.shades(wide.LinkLoad, wide.LinkClass(), false)
		c.write(wide.Note, "caption", 13)
	case c.Plot != nil:
		sized := *c.Plot
		sized.Width = c.width
		c.Plot = &sized
		c.Drawing = point{X: cardMargin, Y: c.y}
		c.y += sized.Height
	}
	c.y += 4
	c.write(c.Caption, "caption", 13)
	c.write(c.Context, "caption", 13)
	return c
}

// write adds a paragraph.
func (c *card) write(text, class string, size float64) {
	x := float64(cardMargin)
	if strings.HasSuffix(class, "centred") {
		x += c.width / 2
	}
	for _, line := range wrap(text, size, c.width) {
		c.y += size + 6
		c.Words = append(c.Words, cardWords{point: point{X: x, Y: c.y - 4}, Class: class, Text: line})
	}
}

const legendLeading = 20

// legend adds some entries, side by side while they fit.
func (c *card) legend(entries []swatch) {
	const mark, gap = 22, 14
	x := c.width
	for _, entry := range entries {
		if x+mark+textWidth(entry.Name, legendType) > c.width {
			x = 0
			c.y += legendLeading
		}
		c.key(x, entry.Class, strings.HasSuffix(entry.Class, " dot"))
		for i, line := range wrap(entry.Name, legendType, c.width-mark) {
			if i > 0 {
				c.y += legendLeading
			}
			c.name(x+mark, line)
		}
		x += mark + textWidth(entry.Name, legendType) + gap
	}
	c.y += 4
}

// shades adds the scale of a load, if it has a meaning.
func (c *card) shades(meaning, class string, round bool) {
	if meaning == "" {
		return
	}
	c.write(meaning+":", "", legendType)
	x := math.Min(textWidth(meaning+": ", legendType), c.width)
	if x > c.width/2 {
		x = 0
		c.y += legendLeading
	}
	for s := range shades + 1 {
		c.key(x, fmt.Sprint(class, " s", s), round)
		x += 19
		if s == 0 {
			c.name(x, "none")
			x += textWidth("none ", legendType)
		}
	}
	c.name(x, "full")
}

func (c *card) key(x float64, class string, round bool) {
	c.Keys = append(c.Keys, cardKey{point: point{X: cardMargin + x + 8, Y: c.y - 8}, Class: class, Round: round})
}

func (c *card) name(x float64, text string) {
	c.Words = append(c.Words, cardWords{point: point{X: cardMargin + x, Y: c.y - 4}, Text: text})
}
