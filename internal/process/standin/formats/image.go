package formats

import (
	"bufio"
	"image"
	"io"
	"sync"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

func init() { standin.OnLoad(registerImage) }

func registerImage() {
	standin.Register(guard.Funcs{
		"image.RegisterFormat": imageFormats.Bind(func(s *imageFormatSet) any { return s.register }),
		"image.Decode":         imageFormats.Bind(func(s *imageFormatSet) any { return s.decode }),
		"image.DecodeConfig":   imageFormats.Bind(func(s *imageFormatSet) any { return s.decodeConfig }),
	})
}

type imageFormat struct {
	name, magic  string
	decode       func(io.Reader) (image.Image, error)
	decodeConfig func(io.Reader) (image.Config, error)
}

// An imageFormatSet has the formats that an instance has registered.
type imageFormatSet struct {
	mu  sync.Mutex
	own []imageFormat // only ever appended to
}

var imageFormats = guard.NewLocal(func(*guard.Instance) *imageFormatSet { return new(imageFormatSet) })

func (s *imageFormatSet) register(name, magic string, decode func(io.Reader) (image.Image, error), decodeConfig func(io.Reader) (image.Config, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.own = append(s.own, imageFormat{name, magic, decode, decodeConfig})
}

// A peeker is a reader that package image uses without a buffer of its own.
type peeker interface {
	io.Reader
	Peek(int) ([]byte, error)
}

// sniff returns the instance's format for the data of r, if it has one, and a reader of all that data.
func (s *imageFormatSet) sniff(r io.Reader) (*imageFormat, io.Reader) {
	p, ok := r.(peeker)
	if !ok {
		p = bufio.NewReader(r)
	}
	s.mu.Lock()
	own := s.own
	s.mu.Unlock()
	for i := range own {
		start, err := p.Peek(len(own[i].magic))
		if err == nil && hasMagic(start, own[i].magic) {
			return &own[i], p
		}
	}
	return nil, p
}

// hasMagic reports whether start is magic, in which "?" stands for any byte.
func hasMagic(start []byte, magic string) bool {
	for i, b := range start {
		if magic[i] != b && magic[i] != '?' {
			return false
		}
	}
	return true
}

func (s *imageFormatSet) decode(r io.Reader) (image.Image, string, error) {
	format, r := s.sniff(r)
	if format == nil {
		return image.Decode(r)
	}
	img, err := format.decode(r)
	return img, format.name, err
}

func (s *imageFormatSet) decodeConfig(r io.Reader) (image.Config, string, error) {
	format, r := s.sniff(r)
	if format == nil {
		return image.DecodeConfig(r)
	}
	config, err := format.decodeConfig(r)
	return config, format.name, err
}
