//go:build !linux && !darwin && !windows

package link

import "errors"

func reserve(uintptr, int) ([]byte, error) { return nil, errors.ErrUnsupported }
func commit([]byte) error                  { return errors.ErrUnsupported }
func seal([]byte) error                    { return errors.ErrUnsupported }
