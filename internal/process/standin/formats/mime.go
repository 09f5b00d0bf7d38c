package formats

import (
	"fmt"
	"mime"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

func init() { standin.OnLoad(registerMIME) }

func registerMIME() {
	standin.Register(guard.Funcs{
		"mime.AddExtensionType": mediaTypes.Bind(func(s *mediaTypeSet) any { return s.add }),
		"mime.TypeByExtension":  mediaTypes.Bind(func(s *mediaTypeSet) any { return s.typeOf }),
		"mime.ExtensionsByType": mediaTypes.Bind(func(s *mediaTypeSet) any { return s.extensionsOf }),
	})
}

// A mediaTypeSet has the types that an instance has given to extensions.
type mediaTypeSet struct {
	exact, lower standin.Registry[string, string] // by the extension as it was given, and in lower case
}

var mediaTypes = guard.NewLocal(func(*guard.Instance) *mediaTypeSet { return new(mediaTypeSet) })

func (s *mediaTypeSet) add(ext, typ string) error {
	if !strings.HasPrefix(ext, ".") {
		return fmt.Errorf("mime: extension %q missing leading dot", ext)
	}
	bare, params, err := mime.ParseMediaType(typ)
	if err != nil {
		return err
	}
	if strings.HasPrefix(typ, "text/") && params["charset"] == "" {
		params["charset"] = "utf-8"
		typ = mime.FormatMediaType(bare, params)
	}
	s.exact.Set(ext, typ)
	s.lower.Set(strings.ToLower(ext), typ)
	return nil
}

func (s *mediaTypeSet) typeOf(ext string) string {
	if typ, ok := s.exact.Get(ext); ok {
		return typ
	}
	if typ, ok := s.lower.Get(strings.ToLower(ext)); ok {
		return typ
	}
	return mime.TypeByExtension(ext)
}

func (s *mediaTypeSet) extensionsOf(typ string) ([]string, error) {
	exts, err := mime.ExtensionsByType(typ)
	if err != nil {
		return nil, err
	}
	wanted, _, _ := mime.ParseMediaType(typ)
	for ext, own := range s.lower.Entries() {
		if bare, _, _ := mime.ParseMediaType(own); bare == wanted {
			exts = append(exts, ext)
		}
	}
	slices.Sort(exts)
	return slices.Compact(exts), nil
}
