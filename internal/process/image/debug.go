package image

import (
	"reflect"

	"github.com/graftgo/graft/internal/object"
)

// RegisterSupport adds a function that compiled code may call. It is for an initialiser
// of a package that most hosts do not link.
func RegisterSupport(key object.SupportKey, fn any) { supportSymbols[key] = fn }

// Extend is Link for an object that has one export, which it returns. The image keeps
// the initialisers and the exports that it had.
func (img *Image) Extend(flat *Flat, hostTypes map[object.TypeID]reflect.Type) (reflect.Value, error) {
	inits, exports := img.inits, img.exports
	if err := img.Link(flat, hostTypes); err != nil {
		return reflect.Value{}, err
	}
	export := img.exports[flat.Object.Exports[0].Name.Name]
	img.inits, img.exports = inits, exports
	return export, nil
}
