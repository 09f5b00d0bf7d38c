// Genstd writes the symbol tables of package std, whose directory must be the
// current one. It is run by "go generate ./std".
//
// With -linknames it writes the tables of package linkname instead.
//
// With -leaks it writes the escape facts instead, with -variants the tables of package
// inframe, and with -imports the graph that orders initialisation. These compile part of
// the library, and are needed only when the toolchains in the list of releases change.
package main

import (
	"bytes"
	"context"
	"flag"
	"go/version"
	"log"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/graftgo/graft/internal/tools/bind"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("genstd: ")
	debug.SetGCPercent(400) // nearly all that is allocated is syntax, which stays
	leaks := flag.Bool("leaks", false, "write the escape facts instead of the symbol tables")
	linknames := flag.Bool("linknames", false, "write the tables for go:linkname instead of the symbol tables")
	imports := flag.Bool("imports", false, "write the graph of init tasks instead of the symbol tables")
	variants := flag.Bool("variants", false, "write the variants that leave results in a frame instead of the symbol tables")
	flag.Parse()
	write := writeTables
	switch {
	case *leaks:
		write = writeLeaks
	case *linknames:
		write = writeLinknames
	case *variants:
		write = writeVariants
	case *imports:
		write = writeImports
	}
	if _, err := os.Stat(genericDir); err != nil {
		log.Fatalf("not in the directory of package std: %v", err)
	}
	if err := write(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// writeTables loads the standard library for each release and platform, and writes the tables of each group.
func writeTables(ctx context.Context) error {
	lib := make(library)
	for _, r := range releases {
		// Outside any module, so that its go line does not limit the toolchain.
		loader := &bind.Loader{Dir: os.TempDir()}
		toolchain, err := toolchainFor(ctx, loader, r)
		if err != nil {
			return err
		}
		for _, plat := range platforms {
			pkgs, err := loader.Load(ctx, plat.env(toolchain), "std")
			if err != nil {
				return err
			}
			if err := lib.add(r, plat, pkgs); err != nil {
				return err
			}
		}
	}
	for i := range groups {
		files, err := lib.files(&groups[i])
		if err != nil {
			return err
		}
		if err := replaceTables(groups[i].name, files); err != nil {
			return err
		}
	}
	return nil
}

// toolchainFor returns the GOTOOLCHAIN setting for r. Patch releases do not
// change the API, so any that is installed will do.
func toolchainFor(ctx context.Context, loader *bind.Loader, r release) (string, error) {
	local, _, err := loader.Go(ctx, []string{"GOTOOLCHAIN=local"}, "env", "GOVERSION")
	if err != nil {
		return "", err
	}
	if version.Lang(string(bytes.TrimSpace(local))) == version.Lang(r.toolchain) {
		return "local", nil
	}
	return r.toolchain, nil
}

// replaceTables makes files the only tables in dir.
func replaceTables(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	old, _ := filepath.Glob(filepath.Join(dir, "symbols*.go"))
	for _, name := range old {
		if files[filepath.Base(name)] == nil {
			if err := os.Remove(name); err != nil {
				return err
			}
		}
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
			return err
		}
	}
	return nil
}
