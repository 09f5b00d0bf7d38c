package diagram

import (
	"strings"
	"testing"
)

func sample() *Diagram {
	d := new(Diagram)
	root, a, b := d.Box("root", Anywhere), d.Box("a", Heap), d.Box("b", Stack)
	root.Arrow(a, "+0", "first")
	root.Arrow(b, "+16", "second")
	a.Row("one long cell, no columns")
	b.Arrow(b, "self")
	d.Notef("A note.")
	return d
}

func TestText(t *testing.T) {
	const want = `
┌─ root ────────────────────┐
│ +0   first                ├─╮
│ +16  second               ├─┼─╮
└───────────────────────────┘ │ │
┌─ a ──────────────── heap ─┐◀╯ │
│ one long cell, no columns │   │
└───────────────────────────┘   │
┌─ b ─────────────── stack ─┐◀──┤
│ self                      ├───╯
└───────────────────────────┘
A note.`
	if got := sample().String(); got != want[1:] {
		t.Errorf("got\n%s\nwant%s", got, want)
	}
}

func TestBoxesDoNotOverlap(t *testing.T) {
	d := sample()
	rects, w, h := d.layOut()
	for i, b := range d.Boxes {
		r := rects[b]
		if r.w == 0 || r.x+r.w > w || r.y+r.h > h {
			t.Errorf("%s is at %v in a picture of %v by %v", b.Title, r, w, h)
		}
		for _, other := range d.Boxes[:i] {
			if s := rects[other]; r.x < s.x+s.w && s.x < r.x+r.w && r.y < s.y+s.h && s.y < r.y+r.h {
				t.Errorf("%s overlaps %s", b.Title, other.Title)
			}
		}
	}
}

func TestGraphvizEdges(t *testing.T) {
	dot := sample().Graphviz()
	for _, edge := range []string{"b0:r0:e -> b1:top", "b0:r1:e -> b2:top", "b2:r0:e -> b2:top"} {
		if !strings.Contains(dot, edge) {
			t.Errorf("no %s in\n%s", edge, dot)
		}
	}
}
