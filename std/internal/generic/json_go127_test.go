//go:build go1.27 && goexperiment.jsonv2

package generic_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"testing"
	"time"

	ourtext "github.com/graftgo/graft/std/internal/generic/encoding/json/jsontext"
	ourjson "github.com/graftgo/graft/std/internal/generic/encoding/json/v2"
)

func TestJSONFuncs(t *testing.T) {
	yesNo := func(b bool) ([]byte, error) { return fmt.Appendf(nil, `"is %t"`, b), nil }
	stringer := func(enc *jsontext.Encoder, s fmt.Stringer) error { return enc.WriteToken(jsontext.String(s.String())) }
	marshal := func(m ...*json.Marshalers) string {
		return show(json.Marshal([]any{true, 1, time.May}, json.WithMarshalers(json.JoinMarshalers(m...))))
	}
	same(t, marshal(ourjson.MarshalFunc(yesNo), ourjson.MarshalToFunc(stringer)), marshal(json.MarshalFunc(yesNo), json.MarshalToFunc(stringer)))

	length := func(text []byte, n *int) error { *n = len(text); return nil }
	skip := func(dec *jsontext.Decoder, s *string) error { *s = "skipped"; return dec.SkipValue() }
	unmarshal := func(u ...*json.Unmarshalers) string {
		var v struct {
			N int
			S string
			B bool
		}
		err := json.Unmarshal([]byte(`{"N":"four","S":[],"B":true}`), &v, json.WithUnmarshalers(json.JoinUnmarshalers(u...)))
		return show(v, err)
	}
	same(t, unmarshal(ourjson.UnmarshalFunc(length), ourjson.UnmarshalFromFunc(skip)), unmarshal(json.UnmarshalFunc(length), json.UnmarshalFromFunc(skip)))

	byValue := func([]byte, int) error { return nil }
	same(t, panicOf(func() { ourjson.UnmarshalFunc(byValue) }), panicOf(func() { json.UnmarshalFunc(byValue) }))
}

func TestJSONOptions(t *testing.T) {
	opts := json.JoinOptions(json.Deterministic(true), jsontext.WithIndent("  "))
	same(t, show(ourjson.GetOption(opts, json.Deterministic)), show(json.GetOption(opts, json.Deterministic)))
	same(t, show(ourjson.GetOption(opts, jsontext.WithIndent)), show(json.GetOption(opts, jsontext.WithIndent)))
	same(t, show(ourjson.GetOption(opts, jsontext.WithIndentPrefix)), show(json.GetOption(opts, jsontext.WithIndentPrefix)))
	same(t, show(ourjson.GetOption(opts, json.WithMarshalers)), show(json.GetOption(opts, json.WithMarshalers)))
}

func TestJSONText(t *testing.T) {
	const text = `"a\n"`
	same(t, show(ourtext.AppendQuote(nil, text)), show(jsontext.AppendQuote(nil, text)))
	same(t, show(ourtext.AppendUnquote(nil, text)), show(jsontext.AppendUnquote(nil, text)))
	same(t, show(ourtext.AppendFormat(nil, "[ 1 ]")), show(jsontext.AppendFormat(nil, "[ 1 ]")))
}
