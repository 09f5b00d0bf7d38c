// A loop over an iterator of strings or bytes is lowered in line, and must yield what the iterator does.
package main

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
)

var checked int

func same[T string | []byte](what string, got []T, want iter.Seq[T]) {
	describe := func(list []T) (text string) {
		for _, x := range list {
			text += fmt.Sprintf("%q", x)
			if b, ok := any(x).([]byte); ok {
				text += fmt.Sprint(cap(b), b == nil)
			}
		}
		return text
	}
	if checked++; describe(got) != describe(slices.Collect(want)) {
		fmt.Printf("%s: %q\n", what, got)
	}
}

func check(s, sep string, b, bsep []byte) {
	var texts [4][]string
	var pieces [4][][]byte
	for x := range strings.SplitSeq(s, sep) {
		texts[0] = append(texts[0], x)
	}
	for x := range strings.SplitAfterSeq(s, sep) {
		texts[1] = append(texts[1], x)
	}
	for x := range strings.Lines(s) {
		texts[2] = append(texts[2], x)
	}
	for x := range strings.FieldsSeq(s) {
		texts[3] = append(texts[3], x)
	}
	for x := range bytes.SplitSeq(b, bsep) {
		pieces[0] = append(pieces[0], x)
	}
	for x := range bytes.SplitAfterSeq(b, bsep) {
		pieces[1] = append(pieces[1], x)
	}
	for x := range bytes.Lines(b) {
		pieces[2] = append(pieces[2], x)
	}
	for x := range bytes.FieldsSeq(b) {
		pieces[3] = append(pieces[3], x)
	}
	for i, want := range []iter.Seq[string]{strings.SplitSeq(s, sep), strings.SplitAfterSeq(s, sep), strings.Lines(s), strings.FieldsSeq(s)} {
		same(fmt.Sprintf("strings %d of %q %q", i, s, sep), texts[i], want)
	}
	for i, want := range []iter.Seq[[]byte]{bytes.SplitSeq(b, bsep), bytes.SplitAfterSeq(b, bsep), bytes.Lines(b), bytes.FieldsSeq(b)} {
		same(fmt.Sprintf("bytes %d of %q %q", i, s, sep), pieces[i], want)
	}
}

func control(text string) (last string, err error) {
	var later []func() string
	defer func() { fmt.Println(later[0](), later[1](), last) }()
	var word string
lines:
	for line := range strings.Lines(text) {
		defer fmt.Printf("done with %q\n", line)
		later = append(later, func() string { return line[:1] })
		text = "" // the loop has its own copy
		for word = range strings.FieldsSeq(line) {
			switch word {
			case "skip":
				continue lines
			case "stop":
				break lines
			case "fail":
				return word, fmt.Errorf("failed")
			}
		}
	}
	return word, nil
}

func recoverInLoop() {
	defer func() {
		for range strings.Lines("a") {
			fmt.Println("in the loop:", recover())
		}
		fmt.Println("after it:", recover())
	}()
	panic("p")
}

func pair() (string, string) { return "a,b", "," }

func main() {
	check("", "", nil, nil)
	check("", ",", nil, []byte(","))
	for _, s := range []string{"", ",", "a", "a,b,,", ",,a,,,b", "a\nb\n", "\n\na b\r\n c", " é\u00a0x\u0085\v\fy\u2003", "\xff,\xe2\x82"} {
		for _, sep := range []string{"", ",", ",,", "é"} {
			check(s, sep, []byte(s), []byte(sep))
		}
	}
	fmt.Println(checked)
	fmt.Println(control("a skip fail\nb stop\nc"))
	fmt.Println(control("a\nb fail\nc"))
	recoverInLoop()
	n := 0
	for range strings.SplitSeq(pair()) {
		n++
	}
	fmt.Println(n, testing.AllocsPerRun(10, func() {
		for x := range strings.SplitSeq("a,b", ",") {
			n += len(x)
		}
	}))
}
