// This command builds graft for every platform that it supports, and lists the checksums.
//
//	go run ./internal/tools/release [-o DIR]
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

type platform struct{ os, arch string }

var platforms = []platform{
	{"darwin", "amd64"},
	{"darwin", "arm64"},
	{"linux", "amd64"},
	{"linux", "arm64"},
	{"windows", "amd64"},
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	dir := flag.String("o", "dist", "the `directory` to write to")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := release(*dir); err != nil {
		log.Fatal(err)
	}
}

func release(dir string) error {
	var sums []byte
	for _, p := range platforms {
		file := filepath.Join(dir, p.binary())
		if err := p.build(file); err != nil {
			return fmt.Errorf("%s/%s: %w", p.os, p.arch, err)
		}
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), p.binary())
		fmt.Printf("%s\t%.1f MB\n", file, float64(len(content))/1e6)
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o666)
}

func (p platform) binary() string {
	name := "graft-" + p.os + "-" + p.arch
	if p.os == "windows" {
		name += ".exe"
	}
	return name
}

func (p platform) build(file string) error {
	// Graft finds the runtime's functions in the table that tracebacks use, which -s keeps.
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s", "-o", file, "github.com/graftgo/graft/cmd/graft")
	// Without cgo the binary needs no C library. Loaded code uses the
	// processor's extensions even though the binary asks for none.
	cmd.Env = append(os.Environ(), "GOOS="+p.os, "GOARCH="+p.arch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0")
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
