package main

import (
	"encoding/xml"
	"fmt"
	"testing"
	"time"
)

func TestSummarize(t *testing.T) {
	const s = time.Second
	// The second turn is an outlier, and in the third the whole machine was slow.
	got := summarize("p", []turn{{s, 2 * s}, {s, 9 * s}, {4 * s, 8 * s}})
	if want := (measurement{"p", 1, 8, 2}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := summarize("p", []turn{{s, s}, {s, 2 * s}}).ratio; got != 1.5 {
		t.Errorf("the median of 1 and 2 is %v", got)
	}
}

var sample = report{{"slow", 0.5, 4, 8}, {"a<b", 0.5, 0.25, 0.5}}

func TestTable(t *testing.T) {
	const want = `| Program        | go build |    Graft | Ratio |
| -------------- | -------: | -------: | ----: |
| slow           |   0.50 s |   4.00 s |  8.00 |
| a<b            |   0.50 s |   0.25 s |  0.50 |
| Geometric mean |          |          |  2.00 |
| Worst          |          |     slow |  8.00 |
`
	if got := sample.table(); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestChart(t *testing.T) {
	var svg struct {
		Rows []struct {
			Texts []string `xml:"text"`
			Bar   struct {
				Width float64 `xml:"width,attr"`
			} `xml:"rect"`
		} `xml:"g"`
	}
	if err := xml.Unmarshal([]byte(sample.chart("this & that")), &svg); err != nil {
		t.Fatal(err)
	}
	const want = "[{[a<b 0.50×] {32.5}} {[slow 8.00×] {520}} {[geometric mean 2.00×] {130}}]"
	if got := fmt.Sprint(svg.Rows); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
