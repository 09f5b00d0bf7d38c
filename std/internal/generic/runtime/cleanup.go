package runtime

import "unsafe"

func AddCleanup[T, S any](ptr *T, cleanup func(S), arg S) Cleanup {
	return addCleanup(unsafe.Pointer(ptr), func() { cleanup(arg) }, arg)
}
