// A call through an interface that is known to hold one of the host's types becomes
// direct. It does what the method does, whatever the receiver, and keeps what that keeps.
package main

import (
	"bufio"
	"bytes"
	"container/list"
	"fmt"
	"image"
	"image/color"
	"io"
	"net"
	"os"
	"reflect"
	"strings"
	"sync"
	"time"
)

func try(f func()) {
	defer func() { fmt.Println("recovered:", recover()) }()
	f()
}

func describe(s fmt.Stringer) string { return s.String() }

func receivers() {
	d := 1500 * time.Millisecond
	fmt.Println(describe(d), describe(&d))
	fmt.Println(describe(net.IPv4(1, 2, 3, 4)), describe(reflect.Slice), describe(time.Unix(0, 0).UTC()))
	fmt.Println(describe((*bytes.Buffer)(nil)))

	// The interface holds a copy.
	var s fmt.Stringer = d
	d = 0
	fmt.Println(s.String())

	// This method is promoted from a field.
	var out bytes.Buffer
	both := bufio.NewReadWriter(nil, bufio.NewWriter(&out))
	var w io.StringWriter = both
	w.WriteString("promoted")
	both.Flush()
	fmt.Println(out.String())

	var l sync.Locker = new(sync.Mutex)
	l.Lock()
	l.Unlock()
	var stdout io.Writer = os.Stdout
	stdout.Write([]byte("written\n"))

	try(func() { var r io.Reader = (*strings.Reader)(nil); r.Read(nil) })
	try(func() { var t interface{ Truncate(int) } = new(bytes.Buffer); t.Truncate(1) })
}

// The two arms of a branch give one call two targets.
func either(first bool) string {
	var s fmt.Stringer = time.March
	if first {
		s = time.Monday
	}
	return s.String()
}

//go:noinline
func keepIn(l *list.List, n int) {
	var pusher interface{ PushBack(any) *list.Element } = l
	pusher.PushBack(&n)
}

func pixels() {
	bounds := image.Rect(0, 0, 2, 2)
	fill := func(pix []byte) {
		for i := range pix {
			pix[i] = byte(37*i + 11)
		}
	}
	show := func(c color.Color) {
		r, g, b, a := c.RGBA()
		fmt.Printf("%T %v %d %d %d %d\n", c, c, r, g, b, a)
	}
	alpha, alpha16 := image.NewAlpha(bounds), image.NewAlpha16(bounds)
	gray, gray16 := image.NewGray(bounds), image.NewGray16(bounds)
	rgba, rgba64 := image.NewRGBA(bounds), image.NewRGBA64(bounds)
	nrgba, nrgba64 := image.NewNRGBA(bounds), image.NewNRGBA64(bounds)
	cmyk := image.NewCMYK(bounds)
	video := image.NewNYCbCrA(bounds, image.YCbCrSubsampleRatio420)
	for _, pix := range [][]byte{
		alpha.Pix, alpha16.Pix, gray.Pix, gray16.Pix, rgba.Pix, rgba64.Pix, nrgba.Pix, nrgba64.Pix,
		cmyk.Pix, video.Y, video.Cb, video.Cr, video.A,
	} {
		fill(pix)
	}
	for _, x := range []int{1, 2} { // inside and outside
		show(alpha.At(x, 1))
		show(alpha16.At(x, 1))
		show(gray.At(x, 1))
		show(gray16.At(x, 1))
		show(rgba.At(x, 1))
		show(rgba64.At(x, 1))
		show(nrgba.At(x, 1))
		show(nrgba64.At(x, 1))
		show(cmyk.At(x, 1))
		show(video.At(x, 1))
		show(video.YCbCr.At(x, 1))
	}
	try(func() { (*image.RGBA)(nil).At(0, 0) })
}

func main() {
	receivers()
	fmt.Println(either(true), either(false))

	var kept list.List
	keepIn(&kept, 1)
	keepIn(&kept, 2)
	fmt.Println(*kept.Front().Value.(*int), *kept.Back().Value.(*int))

	pixels()
}
