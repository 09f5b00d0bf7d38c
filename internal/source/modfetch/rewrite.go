package modfetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
)

// An Edit is new content for a file that the user owns, such as go.mod.
type Edit struct {
	Name     string
	Old, New []byte
}

// Rewrite makes the edits in order, or else leaves all the files as they were. It refuses a
// file that no longer has its old content. Files are changed in place, under the go command's
// lock, so they keep their modes and their links.
func Rewrite(ctx context.Context, edits ...Edit) error {
	if len(edits) == 0 {
		return nil
	}
	first := edits[0]
	existed := exists(first.Name)
	if err := first.apply(ctx); err != nil {
		return err
	}
	err := Rewrite(ctx, edits[1:]...)
	switch {
	case err == nil:
		return nil
	case !existed:
		return errors.Join(err, os.Remove(first.Name))
	}
	undo := Edit{Name: first.Name, Old: first.New, New: first.Old}
	return errors.Join(err, undo.apply(context.WithoutCancel(ctx)))
}

func (e Edit) apply(ctx context.Context) error {
	return editLocked(ctx, e.Name, func(now []byte) ([]byte, error) {
		if !bytes.Equal(now, e.Old) {
			return nil, fmt.Errorf("%s has changed since it was read", e.Name)
		}
		return e.New, nil
	})
}
