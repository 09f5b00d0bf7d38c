package errors

func AsType[E error](err error) (E, bool) {
	var none E
	for err != nil {
		if match, ok := err.(E); ok {
			return match, true
		}
		if custom, ok := err.(interface{ As(any) bool }); ok {
			if target := new(E); custom.As(target) {
				return *target, true
			}
		}
		if chain, ok := err.(interface{ Unwrap() error }); ok {
			err = chain.Unwrap()
			continue
		}
		if tree, ok := err.(interface{ Unwrap() []error }); ok {
			for _, branch := range tree.Unwrap() {
				if match, ok := AsType[E](branch); ok {
					return match, true
				}
			}
		}
		break
	}
	return none, false
}
