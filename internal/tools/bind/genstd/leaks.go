package main

import (
	"context"
	"fmt"
	"go/types"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/tools/bind"
)

// This file writes the escape facts that hostpkg.Importer.Leaks reads. They come from
// the messages of "go build -gcflags=-m", and only what holds on every platform is kept.
// A wrong fact corrupts memory, so whatever is not understood counts as an escape.

// leakPackages are the packages that get escape facts: those that are called often
// enough for an allocation to matter. None may depend on net or os/user.
var leakPackages = strings.Fields(`
	archive/zip bufio bytes compress/flate compress/gzip compress/lzw compress/zlib container/heap
	container/list container/ring context crypto/aes crypto/cipher crypto/des crypto/ecdh crypto/ecdsa
	crypto/ed25519 crypto/elliptic crypto/hmac crypto/md5 crypto/rand crypto/rc4 crypto/rsa crypto/sha1
	crypto/sha256 crypto/sha3 crypto/sha512 crypto/subtle crypto/x509/pkix database/sql
	database/sql/driver encoding/ascii85 encoding/asn1 encoding/base32 encoding/base64 encoding/binary
	encoding/csv encoding/gob encoding/hex encoding/json encoding/pem encoding/xml errors flag fmt
	go/ast go/constant go/format go/parser go/printer go/scanner go/token go/types hash/adler32
	hash/crc32 hash/crc64 hash/maphash html html/template image image/color image/draw index/suffixarray
	io io/fs io/ioutil log log/slog math/big math/rand math/rand/v2 mime mime/quotedprintable net/netip
	net/url os os/exec path path/filepath reflect regexp regexp/syntax runtime sort strconv strings sync
	sync/atomic syscall testing text/scanner text/tabwriter text/template text/template/parse time
	unicode unicode/utf16 unicode/utf8`)

// variablePackages get facts too, but their code changes with cgo and with build tags. So
// they are analysed only as they are on fingerprinted, and a host must have that very code.
var variablePackages = []string{"net", "net/http", "net/textproto"}

// unixPackages are those of leakPackages whose facts are not checked against Windows, where
// most buffers escape. A host there must have the very code that has been fingerprinted.
var unixPackages = []string{"os", "syscall"}

// fingerprinted is where fingerprints are taken. Only amd64 has any, and
// most code is the same on its other systems.
var fingerprinted = platform{"linux", "amd64"}

// A flow is where a parameter goes: the least level of dereference at which it
// reaches the heap, and then each result.
type flow []byte

// never is above every level, so that the minimum of two flows covers both.
const never = 0xff

const (
	toHeap   = 0 // the index of the heap in a flow
	maxLevel = 9 // a level is written as one digit, and to understate it is safe
)

// add records a flow at the given level to the heap or a result.
func (f flow) add(to, level int) { f[to] = min(f[to], byte(min(level, maxLevel))) }

// String returns f as a word of the facts.
func (f flow) String() string {
	word := make([]byte, len(f))
	for i, level := range f {
		word[i] = '0' + level
		if level == never {
			word[i] = '-'
		}
	}
	return string(word[:1]) + strings.TrimRight(string(word[1:]), "-")
}

// A funcName is a package's path and a name as [bind.Name] gives it.
type funcName struct {
	pkg, name       string
	pointerReceiver bool
}

// linkerName returns the function's name in a binary.
func (n funcName) linkerName() string {
	if n.pointerReceiver {
		return n.pkg + ".(*" + strings.Replace(n.name, ".", ").", 1)
	}
	return n.pkg + "." + n.name
}

// facts holds the flows of each function's parameters, the receiver first. A
// function about which nothing good is known has no entry.
type facts map[funcName][]flow

// intersect keeps in f only what also holds in g.
func (f facts) intersect(g facts) {
	for name, flows := range f {
		other := g[name]
		if !slices.EqualFunc(flows, other, func(a, b flow) bool { return len(a) == len(b) }) {
			delete(f, name)
			continue
		}
		for i, flow := range flows {
			for to := range flow {
				flow[to] = min(flow[to], other[i][to])
			}
		}
	}
}

// adopt gives f the facts that g has for some packages.
func (f facts) adopt(g facts, paths []string) {
	for name, flows := range g {
		if slices.Contains(paths, name.pkg) {
			f[name] = flows
		}
	}
}

// writeLeaks writes a file of facts for each release.
func writeLeaks(ctx context.Context) error {
	for i, r := range releases {
		loader := &bind.Loader{Dir: os.TempDir()}
		var all facts
		for _, plat := range platforms {
			f, err := analyze(ctx, loader, plat.env(r.toolchain), leakPackages)
			if err != nil {
				return err
			}
			if all == nil {
				all = f
			}
			if plat.os == "windows" {
				f.adopt(all, unixPackages)
			}
			all.intersect(f)
		}
		variable, err := analyze(ctx, loader, fingerprinted.env(r.toolchain), variablePackages)
		if err != nil {
			return err
		}
		maps.Copy(all, variable)

		fingerprints, err := takeFingerprints(ctx, r, slices.Collect(maps.Keys(all)))
		if err != nil {
			return err
		}

		// Every toolchain gets the file of its release.
		var constraints []string
		if i > 0 {
			constraints = append(constraints, version.Lang(r.toolchain))
		}
		if i+1 < len(releases) {
			constraints = append(constraints, "!"+version.Lang(releases[i+1].toolchain))
		}
		text, err := leakFile(r, strings.Join(constraints, " && "), all, fingerprints).Bytes()
		if err != nil {
			return err
		}
		name := "leaks_" + strings.ReplaceAll(version.Lang(r.toolchain), ".", "") + ".go"
		if err := os.WriteFile(filepath.Join("internal/table", name), text, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// takeFingerprints returns the fingerprints that functions have in a host that r has built.
func takeFingerprints(ctx context.Context, r release, funcs []funcName) (map[funcName]string, error) {
	args := []string{"run", "../internal/tools/bind/genstd/printer"}
	for _, fn := range funcs {
		args = append(args, fn.linkerName())
	}
	output, _, err := new(bind.Loader).Go(ctx, fingerprinted.env(r.toolchain), args...)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(string(output), "\n")
	fingerprints := make(map[funcName]string)
	for i, fn := range funcs {
		if fn.pkg != "runtime" { // The fingerprint of such a function is only that of its name.
			fingerprints[fn] = lines[i]
		}
	}
	return fingerprints, nil
}

// leakFile returns the file that holds the facts of r.
func leakFile(r release, constraint string, all facts, fingerprints map[funcName]string) *bind.File {
	lines := make(map[string][]string)
	for fn, flows := range all {
		line := fn.name
		for _, f := range flows {
			line += " " + f.String()
		}
		if fingerprints[fn] != "" {
			line += " =" + fingerprints[fn]
		}
		lines[fn.pkg] = append(lines[fn.pkg], line)
	}
	var names []string
	for _, plat := range platforms {
		names = append(names, plat.os+"/"+plat.arch)
	}

	f := &bind.File{Package: "table", Constraint: constraint}
	f.Printf("const leakToolchain = %q\n", r.toolchain)
	f.Printf("var leakPlatforms = %#v\n", names)
	f.Printf("var variablePackages = %#v\n", variablePackages)
	f.Printf("var unixPackages = %#v\n", unixPackages)
	f.Printf("var leakTable = []packageLeaks{")
	for _, path := range slices.Sorted(maps.Keys(lines)) {
		slices.Sort(lines[path])
		f.Printf("{%q, `?\n%s\n`},", path, strings.Join(lines[path], "\n"))
	}
	f.Printf("}")
	return f
}

// analyze returns what the compiler finds in some packages, in one configuration.
func analyze(ctx context.Context, loader *bind.Loader, env, paths []string) (facts, error) {
	pkgs, err := loader.Load(ctx, env, paths...)
	if err != nil {
		return nil, err
	}
	_, output, err := loader.Go(ctx, env, append([]string{"build", "-gcflags=-m"}, paths...)...)
	if err != nil {
		return nil, err
	}
	messages := diagnostics(string(output))

	all := make(facts)
	for _, p := range pkgs {
		messagesAt := func(v *types.Var) []string {
			pos := loader.Fset.Position(v.Pos())
			key := fmt.Sprintf("%s %s:%d:%d", p.Path, filepath.Base(pos.Filename), pos.Line, pos.Column)
			return messages[key]
		}
		for _, fn := range exportedFuncs(p.Types) {
			if flows, useful := funcFlows(fn.Signature(), messagesAt); useful {
				all[nameOf(fn)] = flows
			}
		}
	}
	return all, nil
}

func nameOf(fn *types.Func) funcName {
	name := funcName{pkg: fn.Pkg().Path(), name: bind.Name(fn)}
	if recv := fn.Signature().Recv(); recv != nil {
		_, name.pointerReceiver = recv.Type().(*types.Pointer)
	}
	return name
}

// funcFlows returns the flows of a function's parameters. They are useful if some
// parameter has pointers that do not go straight to the heap.
func funcFlows(sig *types.Signature, messagesAt func(*types.Var) []string) (flows []flow, useful bool) {
	for _, v := range operands(sig) {
		f := paramFlow(v, sig.Results(), messagesAt(v))
		flows = append(flows, f)
		if hasPointers(v.Type()) && f[toHeap] > 0 {
			useful = true
		}
	}
	return flows, useful
}

var diagnosticRE = regexp.MustCompile(`^(.+\.go):(\d+:\d+): (.*)`)

// diagnostics indexes the compiler's messages by "package file:line:column". The key has
// no directory, as the go command shortens those in more than one way. A message from
// another directory than the package's is about inlined code, and is dropped.
func diagnostics(output string) map[string][]string {
	messages := make(map[string][]string)
	var pkg string
	for line := range strings.Lines(output) {
		if path, ok := strings.CutPrefix(line, "# "); ok {
			pkg = strings.TrimSpace(path)
			continue
		}
		match := diagnosticRE.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		name, lineAndColumn, message := match[1], match[2], match[3]
		dir, file := filepath.Split(name)
		if strings.HasSuffix(filepath.ToSlash(dir), "src/"+pkg+"/") {
			key := pkg + " " + file + ":" + lineAndColumn
			messages[key] = append(messages[key], strings.TrimSpace(message))
		}
	}
	return messages
}

// paramFlow reads the flow of v from the messages at its position.
func paramFlow(v *types.Var, results *types.Tuple, messages []string) flow {
	f := slices.Repeat(flow{never}, 1+results.Len())
	if !hasPointers(v.Type()) {
		return f
	}
	if messages == nil {
		f.add(toHeap, 0) // nothing is known
	}
	for _, msg := range messages {
		var result string
		var level int
		_, err := fmt.Sscanf(msg, "leaking param: "+v.Name()+" to result %s level=%d", &result, &level)
		switch {
		case err == nil:
			f.add(1+resultIndex(results, result), level)
		case msg == "leaking param content: "+v.Name():
			f.add(toHeap, 1) // at least 1; the message does not say how much more
		case msg != v.Name()+" does not escape":
			f.add(toHeap, 0) // "leaking param", "moved to heap", or something new
		}
	}
	return f
}

// resultIndex returns the index of the result that the compiler calls name, or
// -1, which makes the flow one to the heap.
func resultIndex(results *types.Tuple, name string) int {
	for i := range results.Len() {
		if name == results.At(i).Name() && name != "_" || name == "~r"+strconv.Itoa(i) {
			return i
		}
	}
	return -1
}

// exportedFuncs returns the functions and concrete methods of pkg that loaded
// code can call in compiled form.
func exportedFuncs(pkg *types.Package) []*types.Func {
	var funcs []*types.Func
	for _, name := range pkg.Scope().Names() {
		switch obj := pkg.Scope().Lookup(name).(type) {
		case *types.Func:
			funcs = append(funcs, obj)
		case *types.TypeName:
			if named, ok := obj.Type().(*types.Named); ok && named.TypeParams() == nil {
				funcs = slices.AppendSeq(funcs, named.Methods())
			}
		}
	}
	return slices.DeleteFunc(funcs, func(fn *types.Func) bool {
		return !fn.Exported() || fn.Signature().TypeParams() != nil
	})
}

func hasPointers(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Info()&(types.IsBoolean|types.IsNumeric) == 0
	case *types.Array:
		return t.Len() > 0 && hasPointers(t.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return hasPointers(f.Type()) })
	}
	return true
}
