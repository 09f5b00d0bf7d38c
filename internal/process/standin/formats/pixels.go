package formats

import (
	"image"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

// An image takes the product of its sides, which often come from a client. These ask for that room first.

func init() { standin.OnLoad(registerPixels) }

func registerPixels() {
	guard.Register(guard.Funcs{
		"image.NewAlpha":   newImage(image.NewAlpha, 1),
		"image.NewAlpha16": newImage(image.NewAlpha16, 2),
		"image.NewCMYK":    newImage(image.NewCMYK, 4),
		"image.NewGray":    newImage(image.NewGray, 1),
		"image.NewGray16":  newImage(image.NewGray16, 2),
		"image.NewNRGBA":   newImage(image.NewNRGBA, 4),
		"image.NewNRGBA64": newImage(image.NewNRGBA64, 8),
		"image.NewRGBA":    newImage(image.NewRGBA, 4),
		"image.NewRGBA64":  newImage(image.NewRGBA64, 8),

		"image.NewPaletted": newImageWith(image.NewPaletted, 1),
		"image.NewYCbCr":    newImageWith(image.NewYCbCr, 3), // at most
		"image.NewNYCbCrA":  newImageWith(image.NewNYCbCrA, 4),
	})
}

func newImage[Image any](make func(image.Rectangle) Image, pixelSize float64) guard.StandIn {
	return guard.Bound(func(*guard.Instance) any {
		return func(r image.Rectangle) Image {
			makeRoomForPixels(r, pixelSize)
			return make(r)
		}
	})
}

func newImageWith[Option, Image any](make func(image.Rectangle, Option) Image, pixelSize float64) guard.StandIn {
	return guard.Bound(func(*guard.Instance) any {
		return func(r image.Rectangle, option Option) Image {
			makeRoomForPixels(r, pixelSize)
			return make(r, option)
		}
	})
}

func makeRoomForPixels(r image.Rectangle, pixelSize float64) {
	// The product of two integers could overflow.
	size := float64(max(r.Dx(), 0)) * float64(max(r.Dy(), 0)) * pixelSize
	if size <= float64(abi.MaxAlloc) {
		guard.MakeRoom(int64(size))
	}
}
