package srcfs

import (
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"
	"testing/synctest"
)

func TestLend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		view, end := Lend(fstest.MapFS{"a": {}})
		f, err := view.Open("a")
		if err != nil {
			t.Fatal(err)
		}
		ended := make(chan struct{})
		go func() {
			end()
			close(ended)
		}()
		synctest.Wait()
		select {
		case <-ended:
			t.Error("the loan ended with a file open")
		default:
		}
		if _, err := fs.Stat(view, "a"); !errors.Is(err, fs.ErrClosed) {
			t.Errorf("a new call got %v", err)
		}
		f.Close()
		<-ended
	})
}
