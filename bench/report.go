package main

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
	"time"
)

// A turn is the CPU time of one run each way.
type turn struct{ gc, graft time.Duration }

// A measurement holds the medians for one program. The ratio is the median of the turns' own ratios, so it
// need not be the quotient of the two times.
type measurement struct {
	name      string
	gc, graft float64 // seconds
	ratio     float64
}

func summarize(name string, turns []turn) measurement {
	median := func(of func(turn) float64) float64 {
		values := make([]float64, len(turns))
		for i, t := range turns {
			values[i] = of(t)
		}
		slices.Sort(values)
		// For an odd number of values, these two are the same one.
		return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return measurement{
		name:  name,
		gc:    median(func(t turn) float64 { return t.gc.Seconds() }),
		graft: median(func(t turn) float64 { return t.graft.Seconds() }),
		ratio: median(func(t turn) float64 { return float64(t.graft) / float64(t.gc) }),
	}
}

// A report holds at least one measurement.
type report []measurement

// mean returns the geometric mean of the ratios, in which twice as fast and twice as slow cancel.
func (r report) mean() float64 {
	sum := 0.0
	for _, m := range r {
		sum += math.Log(m.ratio)
	}
	return math.Exp(sum / float64(len(r)))
}

// worst returns the measurement in which Graft is furthest behind, or least ahead.
func (r report) worst() measurement {
	return slices.MaxFunc(r, func(a, b measurement) int { return cmp.Compare(a.ratio, b.ratio) })
}

// table renders the report as Markdown that also lines up in a terminal.
func (r report) table() string {
	const row = "| %-14s | %8s | %8s | %5s |\n"
	var b strings.Builder
	fmt.Fprintf(&b, row, "Program", "go build", "Graft", "Ratio")
	b.WriteString("| -------------- | -------: | -------: | ----: |\n")
	for _, m := range r {
		fmt.Fprintf(&b, row, m.name, fmt.Sprintf("%.2f s", m.gc), fmt.Sprintf("%.2f s", m.graft), fmt.Sprintf("%.2f", m.ratio))
	}
	fmt.Fprintf(&b, row, "Geometric mean", "", "", fmt.Sprintf("%.2f", r.mean()))
	fmt.Fprintf(&b, row, "Worst", "", r.worst().name, fmt.Sprintf("%.2f", r.worst().ratio))
	return b.String()
}

// The chart's geometry, in pixels.
const (
	chartWidth = 720
	plotLeft   = 130
	plotWidth  = 520
	plotTop    = 78
	rowHeight  = 22
	barHeight  = 14
)

// The chart paints its own background, so that it reads on a dark page as well.
const chartStyle = `<style>
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 16px; font-weight: 600 }
.note { font-size: 12px; fill: #59636e }
.program rect { fill: #5b9bd5 }
.mean rect { fill: #1f4e79 }
.mean text { font-weight: 600 }
</style>
<rect width="100%" height="100%" fill="#fff"/>
`

// chart draws the ratios as horizontal bars from zero, best first, against a line that stands for gc.
func (r report) chart(title string) string {
	sorted := slices.SortedStableFunc(slices.Values(r), func(a, b measurement) int { return cmp.Compare(a.ratio, b.ratio) })
	longest := max(sorted[len(sorted)-1].ratio, 1)
	x := func(ratio float64) float64 { return plotLeft + ratio/longest*plotWidth }
	meanTop := plotTop + len(r)*rowHeight + rowHeight/2
	bottom := meanTop + rowHeight

	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">`+"\n", chartWidth, bottom+12)
	fmt.Fprintf(&b, "<title>%s</title>\n%s", html.EscapeString(title), chartStyle)
	fmt.Fprintf(&b, `<text class="title" x="16" y="26">%s</text>`+"\n", html.EscapeString(title))
	b.WriteString(`<text class="note" x="16" y="45">Shorter is better.</text>` + "\n")
	bar := func(class, name string, ratio float64, top int) {
		baseline := top + barHeight - 3
		fmt.Fprintf(&b, `<g class="%s"><text x="%d" y="%d" text-anchor="end">%s</text>`, class, plotLeft-8, baseline, html.EscapeString(name))
		fmt.Fprintf(&b, `<rect x="%d" y="%d" width="%.1f" height="%d"/>`, plotLeft, top, x(ratio)-plotLeft, barHeight)
		// The figures form a column of their own, where the line cannot cross them.
		fmt.Fprintf(&b, `<text x="%d" y="%d" text-anchor="end">%.2f×</text></g>`+"\n", chartWidth-16, baseline, ratio)
	}
	for i, m := range sorted {
		bar("program", m.name, m.ratio, plotTop+i*rowHeight)
	}
	bar("mean", "geometric mean", r.mean(), meanTop)
	fmt.Fprintf(&b, `<path d="M%.1f %dV%d" stroke="#1f2328" stroke-dasharray="4 3"/>`+"\n", x(1), plotTop-6, bottom)
	fmt.Fprintf(&b, `<text class="note" x="%.1f" y="%d" text-anchor="middle">go build</text>`+"\n</svg>\n", x(1), plotTop-11)
	return b.String()
}
