package hostpkg

import (
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"github.com/graftgo/graft/host"
)

// typedValue returns the value of a [host.Const].
func typedValue(v reflect.Value) constant.Value {
	switch {
	case v.Kind() == reflect.Bool:
		return constant.MakeBool(v.Bool())
	case v.CanInt():
		return constant.MakeInt64(v.Int())
	case v.CanUint():
		return constant.MakeUint64(v.Uint())
	case v.CanFloat():
		return constant.MakeFloat64(v.Float())
	case v.CanComplex():
		return makeComplex(constant.MakeFloat64(real(v.Complex())), constant.MakeFloat64(imag(v.Complex())))
	}
	return constant.MakeString(v.String())
}

// untypedValue returns the kind and value of a [host.Untyped]. The value is unknown if its text is malformed.
func untypedValue(value any) (types.BasicKind, constant.Value) {
	switch v := value.(type) {
	case bool:
		return types.UntypedBool, constant.MakeBool(v)
	case string:
		return types.UntypedString, constant.MakeString(v)
	case rune:
		return types.UntypedRune, constant.MakeInt64(int64(v))
	case host.Int:
		return types.UntypedInt, parseSigned(string(v), token.INT)
	case host.Float:
		return types.UntypedFloat, parseFloat(v)
	case host.Complex:
		return types.UntypedComplex, makeComplex(parseFloat(v.Real), parseFloat(v.Imag))
	}
	return types.UntypedInt, typedValue(reflect.ValueOf(value)) // an int64 or a uint64
}

// parseFloat parses a literal or a fraction of two.
func parseFloat(f host.Float) constant.Value {
	top, bottom, isFraction := strings.Cut(string(f), "/")
	numerator := parseSigned(top, token.FLOAT)
	if !isFraction {
		return numerator
	}
	denominator := parseSigned(bottom, token.FLOAT)
	if constant.Sign(denominator) == 0 {
		return constant.MakeUnknown()
	}
	return constant.BinaryOp(numerator, token.QUO, denominator)
}

// parseSigned parses a literal that may have a minus sign, which Go's own literals lack.
func parseSigned(lit string, kind token.Token) constant.Value {
	if abs, ok := strings.CutPrefix(lit, "-"); ok {
		return constant.UnaryOp(token.SUB, constant.MakeFromLiteral(abs, kind, 0), 0)
	}
	return constant.MakeFromLiteral(lit, kind, 0)
}

func makeComplex(re, im constant.Value) constant.Value {
	return constant.BinaryOp(re, token.ADD, constant.MakeImag(im))
}

// ConstantText returns the exact value of a [host.Const] or a [host.Untyped].
func ConstantText(s host.Symbol) string {
	if s.Kind == host.Const {
		return typedValue(reflect.ValueOf(s.Value)).ExactString()
	}
	_, value := untypedValue(s.Value)
	return value.ExactString()
}
