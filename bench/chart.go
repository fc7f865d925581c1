package main

import (
	"bytes"
	"fmt"
	"html"
)

// Sizes in pixels.
const (
	chartMargin  = 20
	chartHeading = 64
	panelWidth   = 430
	labelWidth   = 140
	longestBar   = 200
	lineHeight   = 20
)

// The chart brings its own background, since a page's theme need not be the system's.
const chartStyle = `<style>
text{font:13px system-ui,sans-serif;fill:#1f2328}.work{font-weight:600}.heading{font-size:16px;font-weight:600}.note{fill:#59636e}
.ground{fill:#fff}.ours{fill:#0969da}.peer{fill:#8c959f}
@media(prefers-color-scheme:dark){text{fill:#e6edf3}.note{fill:#9da7b1}.ground{fill:#161b22}.ours{fill:#4493f8}.peer{fill:#6e7681}}
</style>`

// chart draws a panel of bars for each work, two abreast, as SVG.
func (all results) chart() []byte {
	var body bytes.Buffer
	drawText(&body, "heading", chartMargin, chartMargin+12, "Messages a second")
	drawText(&body, "note", chartMargin, chartMargin+32, "Longer is better, and each work has its own scale. Watches count from their first commit.")
	top, bottom := 0, chartHeading
	for i, res := range all {
		if i%2 == 0 {
			top = bottom + lineHeight
		}
		bottom = max(bottom, res.drawPanel(&body, chartMargin+i%2*panelWidth, top))
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">
<title>Messages a second, for kafka-adapter and its peers</title>
%s
<rect class="ground" width="100%%" height="100%%" rx="8"/>
%s</svg>
`, 2*(chartMargin+panelWidth), bottom+chartMargin/2, chartStyle, &body)
}

// drawPanel returns where the panel ends.
func (res result) drawPanel(svg *bytes.Buffer, x, y int) (bottom int) {
	drawText(svg, "work", x, y, res.Name)
	fastest := 0.0
	for _, r := range res.Rows {
		fastest = max(fastest, res.rate(r))
	}
	class := "ours"
	for _, r := range res.Rows {
		y += lineHeight
		length := max(1, int(longestBar*res.rate(r)/fastest))
		drawText(svg, "note", x, y, r.Tool)
		fmt.Fprintf(svg, `<rect class="%s" x="%d" y="%d" width="%d" height="14" rx="2"/>`+"\n", class, x+labelWidth, y-12, length)
		drawText(svg, "rate", x+labelWidth+length+6, y, rounded(res.rate(r)))
		class = "peer"
	}
	return y + lineHeight/2
}

func drawText(svg *bytes.Buffer, class string, x, y int, text string) {
	fmt.Fprintf(svg, `<text class="%s" x="%d" y="%d">%s</text>`+"\n", class, x, y, html.EscapeString(text))
}
