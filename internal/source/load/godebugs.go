package load

// A godebugSetting is the history of a key of GODEBUG. Releases are as "go1.22".
type godebugSetting struct {
	changed string // the release that changed its default, if any
	old     string // the value that restores the behaviour before that
	added   string // the release that brought it, if that is after the first that Graft supports
	removed string // the release that dropped it, if any
}

// exists reports whether the standard library has the setting.
func (s godebugSetting) exists() bool {
	return reached(s.added) && (s.removed == "" || !reached(s.removed))
}

// godebugSettings has the keys that go.mod and //go:debug lines may set. A test
// compares it with package internal/godebugs.
var godebugSettings = map[string]godebugSetting{
	"allowmultiplevcs":            {},
	"asynctimerchan":              {changed: "go1.23", old: "1", removed: "go1.27"},
	"containermaxprocs":           {changed: "go1.25", old: "0"},
	"cryptocustomrand":            {changed: "go1.26", old: "1"},
	"dataindependenttiming":       {},
	"decoratemappings":            {changed: "go1.25", old: "0"},
	"embedfollowsymlinks":         {},
	"execerrdot":                  {},
	"fips140":                     {},
	"fips140ems":                  {},
	"gocachehash":                 {},
	"gocachetest":                 {},
	"gocacheverify":               {},
	"gotestjsonbuildtext":         {changed: "go1.24", old: "1"},
	"gotypesalias":                {changed: "go1.23", old: "0", removed: "go1.27"},
	"htmlmetacontenturlescape":    {},
	"http2client":                 {},
	"http2debug":                  {},
	"http2server":                 {},
	"httpcookiemaxnum":            {changed: "go1.24", old: "0"},
	"httplaxcontentlength":        {changed: "go1.22", old: "1"},
	"httpmuxgo121":                {changed: "go1.22", old: "1"},
	"httpservecontentkeepheaders": {changed: "go1.23", old: "1"},
	"httpservecontentmaxranges":   {changed: "go1.26", old: "1", added: "go1.27"},
	"installgoroot":               {},
	"jstmpllitinterp":             {},
	"multipartmaxheaders":         {},
	"multipartmaxparts":           {},
	"multipathtcp":                {changed: "go1.24", old: "0"},
	"netdns":                      {},
	"netedns0":                    {changed: "go1.19", old: "0"},
	"panicnil":                    {changed: "go1.21", old: "1"},
	"randautoseed":                {},
	"randseednop":                 {changed: "go1.24", old: "0"},
	"rsa1024min":                  {changed: "go1.24", old: "0"},
	"tarinsecurepath":             {},
	"tls10server":                 {changed: "go1.22", old: "1", removed: "go1.27"},
	"tls3des":                     {changed: "go1.23", old: "1", removed: "go1.27"},
	"tlskyber":                    {old: "0", removed: "go1.24"},
	"tlsmaxrsasize":               {},
	"tlsmlkem":                    {changed: "go1.24", old: "0"},
	"tlsrsakex":                   {changed: "go1.22", old: "1", removed: "go1.27"},
	"tlssecpmlkem":                {changed: "go1.26", old: "0"},
	"tlssha1":                     {changed: "go1.25", old: "1"},
	"tlsunsafeekm":                {changed: "go1.22", old: "1", removed: "go1.27"},
	"tracebacklabels":             {changed: "go1.27", old: "0", added: "go1.27"},
	"updatemaxprocs":              {changed: "go1.25", old: "0"},
	"urlmaxqueryparams":           {changed: "go1.24", old: "0"},
	"urlstrictcolons":             {changed: "go1.26", old: "0"},
	"winreadlinkvolume":           {changed: "go1.23", old: "0"},
	"winsymlink":                  {changed: "go1.23", old: "0"},
	"x509keypairleaf":             {changed: "go1.23", old: "0", removed: "go1.27"},
	"x509negativeserial":          {changed: "go1.23", old: "1"},
	"x509rsacrt":                  {changed: "go1.24", old: "0"},
	"x509sha1":                    {old: "1", removed: "go1.24"},
	"x509sha256skid":              {changed: "go1.25", old: "0"},
	"x509sslcertoverrideplatform": {changed: "go1.27", old: "0", added: "go1.27"},
	"x509usefallbackroots":        {},
	"x509usepolicies":             {changed: "go1.24", old: "0"},
	"zipinsecurepath":             {},
}
