package load

import (
	"go/version"
	"maps"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/modules"
)

// oldBehaviour lists, for each release, the settings that undo what it changed.
var oldBehaviour = [...]struct{ release, settings string }{
	{"go1.21", "panicnil=1"},
	{"go1.22", "httplaxcontentlength=1 httpmuxgo121=1 tls10server=1 tlsrsakex=1 tlsunsafeekm=1"},
	{"go1.23", "asynctimerchan=1 gotypesalias=0 httpservecontentkeepheaders=1 tls3des=1 " +
		"winreadlinkvolume=0 winsymlink=0 x509keypairleaf=0 x509negativeserial=1"},
	{"go1.24", "gotestjsonbuildtext=1 httpcookiemaxnum=0 multipathtcp=0 randseednop=0 rsa1024min=0 " +
		"tlsmlkem=0 urlmaxqueryparams=0 x509rsacrt=0 x509usepolicies=0"},
	{"go1.25", "containermaxprocs=0 decoratemappings=0 tlssha1=1 updatemaxprocs=0 x509sha256skid=0"},
	{"go1.26", "cryptocustomrand=1 httpservecontentmaxranges=1 tlssecpmlkem=0 urlstrictcolons=0"},
	{"go1.27", "tracebacklabels=0 x509sslcertoverrideplatform=0"},
}

// withdrawn lists, for each release, the settings that it no longer accepts.
var withdrawn = [...]struct{ release, keys string }{
	{"go1.27", "asynctimerchan gotypesalias tls10server tls3des tlsrsakex tlsunsafeekm x509keypairleaf"},
}

// godebug returns the program's default GODEBUG. The //go:debug lines are those
// of the given units.
func (l *loader) godebug(units []*unit) string {
	settings := make(map[string]string)
	for _, g := range l.ws.Godebug() {
		settings[g.Key] = g.Value
	}
	for _, u := range units {
		for _, s := range u.files {
			for d := range directives(s.ast) {
				if d.verb != "debug" {
					continue
				}
				key, value, ok := strings.Cut(d.args, "=")
				switch {
				case d.Pos() > s.ast.Package || u.name != "main" && !s.isTest():
					l.errorf(d.Pos(), "misplaced //go:debug: it belongs at the top of package main or of a test")
				case !ok || strings.ContainsAny(d.args, " \t,"):
					l.errorf(d.Pos(), "usage: //go:debug key=value")
				default:
					settings[key] = value
				}
			}
		}
	}

	release := modules.Latest()
	if v, ok := settings["default"]; ok {
		release = v
	} else if l.ws.InModule() {
		release = l.ws.GoVersion()
	}
	delete(settings, "default")
	for _, old := range oldBehaviour {
		if version.Compare(release, old.release) >= 0 || version.Compare(modules.Latest(), old.release) < 0 {
			continue
		}
		for setting := range strings.FieldsSeq(old.settings) {
			key, value, _ := strings.Cut(setting, "=")
			if _, ok := settings[key]; !ok {
				settings[key] = value
			}
		}
	}
	for _, gone := range withdrawn {
		if version.Compare(modules.Latest(), gone.release) >= 0 {
			for key := range strings.FieldsSeq(gone.keys) {
				delete(settings, key)
			}
		}
	}

	var list []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		list = append(list, key+"="+settings[key])
	}
	return strings.Join(list, ",")
}
