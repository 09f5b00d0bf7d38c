package jupyter

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/png"
	"reflect"
	"slices"

	"github.com/graftgo/graft/inspect"
	"github.com/graftgo/graft/internal/tools/console"
	"github.com/graftgo/graft/internal/tools/repl"
)

// A display shows results in the cell that is running. It is a [console.Display].
type display struct{ *kernel }

// A bundle has the forms of one value, by media type. The client picks the best that it can show.
type bundle = dict

// Result shows the values of an expression: on one line as in the REPL, unless some can be rendered.
// It runs under the cell's guards, so the methods that it calls can panic and be interrupted.
func (d display) Result(r repl.Result) {
	bundles := make([]bundle, len(r.Values))
	for i, v := range r.Values {
		bundles[i] = render(v.Value)
	}
	if !slices.ContainsFunc(bundles, func(b bundle) bool { return b != nil }) {
		d.show(bundle{"text/plain": console.FormatValues(r.Values...)}, r.Last)
		return
	}
	for i, b := range bundles {
		v := r.Values[i]
		switch {
		case b == nil && v.Type == "error" && v.Value == nil:
			continue // the picture says that all went well
		case b == nil:
			b = bundle{}
		}
		if b["text/plain"] == nil {
			b["text/plain"] = console.FormatValues(v)
		}
		d.show(b, r.Last && i == 0)
	}
}

// View shows what :inspect has found.
func (d display) View(v inspect.View) { d.show(render(v), false) }

// show publishes a bundle. The cell's own result has the cell's number beside it.
func (d display) show(b bundle, isResult bool) {
	content := dict{"data": b, "metadata": dict{}}
	if isResult {
		content["execution_count"] = d.count.Load()
		d.output.show("execute_result", content)
	} else {
		d.output.show("display_data", content)
	}
}

// render returns the forms of a value whose type asks for more than text, and otherwise nil.
func render(value any) bundle {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
		return nil // its methods would panic
	}
	switch v := value.(type) {
	case inspect.View:
		b := renderSVG(inspect.SVG(v))
		b["text/plain"] = v.String()
		return b
	case template.HTML:
		return bundle{"text/html": string(v)}
	case interface{ HTML() template.HTML }:
		return bundle{"text/html": string(v.HTML())}
	case interface{ HTML() string }:
		return bundle{"text/html": v.HTML()}
	case interface{ SVG() string }:
		return renderSVG(v.SVG())
	case image.Rectangle, *image.Rectangle:
		return nil // it is an Image, but whoever asks for one wants its corners
	case image.Image:
		return renderImage(v)
	}
	return nil
}

// renderSVG also wraps the picture in HTML, which clients prefer. Given it bare, version 6.5
// of nbconvert strips it of its coordinates and colours, and exports a blank.
func renderSVG(svg string) bundle {
	encoded := base64.StdEncoding.EncodeToString([]byte(svg))
	return bundle{
		"image/svg+xml": svg,
		"text/html":     `<img alt="a picture" src="data:image/svg+xml;base64,` + encoded + `">`,
	}
}

// renderImage returns nil for an image that is empty or too large, as an endless image.Uniform is.
func renderImage(img image.Image) bundle {
	const maxPixels = 1 << 26
	size := img.Bounds().Size()
	if size.X <= 0 || size.Y <= 0 || size.X > maxPixels/size.Y {
		return nil
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, img); err != nil {
		return nil
	}
	return bundle{
		"image/png":  encoded.Bytes(), // JSON has it in base 64, as Jupyter wants
		"text/plain": fmt.Sprintf("an image of %d×%d pixels (%T)", size.X, size.Y, img),
	}
}
