package goabi

import "testing"

func TestHelpersAreLinked(t *testing.T) {
	if err := Check(); err != nil {
		t.Fatal(err)
	}
}
