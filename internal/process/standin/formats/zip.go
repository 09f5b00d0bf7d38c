package formats

import (
	"archive/zip"
	"io"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

func init() { standin.OnLoad(registerZip) }

func registerZip() {
	standin.Register(guard.Funcs{
		"archive/zip.RegisterCompressor":   zipMethods.Bind(func(s *zipMethodSet) any { return s.addCompressor }),
		"archive/zip.RegisterDecompressor": zipMethods.Bind(func(s *zipMethodSet) any { return s.addDecompressor }),
		"archive/zip.NewWriter":            zipMethods.Bind(func(s *zipMethodSet) any { return s.newWriter }),
		"archive/zip.NewReader":            zipMethods.Bind(func(s *zipMethodSet) any { return s.newReader }),
		"archive/zip.OpenReader":           zipMethods.Bind(func(s *zipMethodSet) any { return s.openReader }),
	})
}

// A zipMethodSet has the methods that an instance has registered. Each reader and writer
// that the instance makes from then on is given them.
type zipMethodSet struct {
	instance      *guard.Instance
	compressors   standin.Registry[uint16, zip.Compressor]
	decompressors standin.Registry[uint16, zip.Decompressor]
}

var zipMethods = guard.NewLocal(func(in *guard.Instance) *zipMethodSet { return &zipMethodSet{instance: in} })

func isBuiltIn(method uint16) bool { return method == zip.Store || method == zip.Deflate }

func (s *zipMethodSet) addCompressor(method uint16, c zip.Compressor) {
	if isBuiltIn(method) || !s.compressors.Add(method, c) {
		panic("compressor already registered")
	}
}

func (s *zipMethodSet) addDecompressor(method uint16, d zip.Decompressor) {
	if isBuiltIn(method) || !s.decompressors.Add(method, d) {
		panic("decompressor already registered")
	}
}

func (s *zipMethodSet) newWriter(w io.Writer) *zip.Writer {
	archive := zip.NewWriter(w)
	for method, c := range s.compressors.Entries() {
		archive.RegisterCompressor(method, c)
	}
	return archive
}

// newReader and openReader may return a reader together with an error, zip.ErrInsecurePath.
func (s *zipMethodSet) newReader(r io.ReaderAt, size int64) (*zip.Reader, error) {
	archive, err := zip.NewReader(r, size)
	if archive != nil {
		s.equip(archive)
	}
	return archive, err
}

func (s *zipMethodSet) openReader(name string) (*zip.ReadCloser, error) {
	archive, err := zip.OpenReader(name)
	if archive != nil {
		s.equip(&archive.Reader)
		standin.Closers.Own(s.instance, archive)
	}
	return archive, err
}

func (s *zipMethodSet) equip(archive *zip.Reader) {
	for method, d := range s.decompressors.Entries() {
		archive.RegisterDecompressor(method, d)
	}
}
