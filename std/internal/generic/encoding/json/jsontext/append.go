//go:build go1.27 && goexperiment.jsonv2

package jsontext

func AppendQuote[Bytes ~[]byte | ~string](dst []byte, src Bytes) ([]byte, error) {
	return appendQuote(dst, []byte(src))
}

func AppendUnquote[Bytes ~[]byte | ~string](dst []byte, src Bytes) ([]byte, error) {
	return appendUnquote(dst, []byte(src))
}

func AppendFormat[Bytes ~[]byte | ~string](dst []byte, src Bytes, opts ...Options) ([]byte, error) {
	return appendFormat(dst, []byte(src), opts)
}
