//go:build go1.27 && goexperiment.jsonv2

package json

import "encoding/json/jsontext"

func GetOption[T any](opts Options, setter func(T) Options) (T, bool) {
	var zero T
	value, present := getOption(opts, func(any) Options { return setter(zero) })
	typed, _ := value.(T)
	return typed, present
}

func MarshalFunc[T any](fn func(T) ([]byte, error)) *Marshalers {
	return marshalFunc((*T)(nil), func(p any) ([]byte, error) { return fn(operand[T](p)) })
}

func MarshalToFunc[T any](fn func(*jsontext.Encoder, T) error) *Marshalers {
	return marshalToFunc((*T)(nil), func(enc *jsontext.Encoder, p any) error { return fn(enc, operand[T](p)) })
}

func UnmarshalFunc[T any](fn func([]byte, T) error) *Unmarshalers {
	return unmarshalFunc((*T)(nil), func(text []byte, p any) error { return fn(text, operand[T](p)) })
}

func UnmarshalFromFunc[T any](fn func(*jsontext.Decoder, T) error) *Unmarshalers {
	return unmarshalFromFunc((*T)(nil), func(dec *jsontext.Decoder, p any) error { return fn(dec, operand[T](p)) })
}

// operand returns the T for the value that p points to: p itself if T is a
// pointer or interface type, and otherwise the value.
func operand[T any](p any) T {
	if t, ok := p.(T); ok {
		return t
	}
	return *p.(*T)
}
