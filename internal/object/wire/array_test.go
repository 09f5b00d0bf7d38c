package wire

import (
	"slices"
	"testing"
)

func TestArraysSurviveAtAnyAlignment(t *testing.T) {
	type pair struct {
		label   string
		numbers []uint64
	}
	transfer := func(s *Stream, p *pair) {
		s.Text(&p.label)
		Array(s, &p.numbers)
	}
	for shift := range 2 * arrayAlign {
		want := pair{"0123456789abcdef"[:shift], []uint64{1, 1 << 60, 3}}
		data := Encode(&want, transfer)
		moved := append(make([]byte, shift), data...)[shift:]
		for _, data := range [][]byte{data, moved} {
			got, ok := Decode(data, transfer)
			if !ok || got.label != want.label || !slices.Equal(got.numbers, want.numbers) {
				t.Errorf("got %v, %t; want %v", got, ok, want)
			}
		}
		if _, ok := Decode(data[:len(data)-1], transfer); ok {
			t.Error("a truncated array was accepted")
		}
	}
}
