package modfetch

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestNoPasswordOverHTTP(t *testing.T) {
	w := newWorld(t)
	w.env.GOPROXY = strings.Replace(w.env.GOPROXY, "://", "://me:secret@", 1)
	_, err := w.fetch()
	if err == nil || !strings.Contains(err.Error(), "refusing to pass credentials") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
	if w.requests.Load() != 0 {
		t.Error("the proxy was asked")
	}
}

func TestRedirects(t *testing.T) {
	handler := http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(rw, r, to, http.StatusFound)
		}
	})
	plain, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	defer plain.Close()
	defer secure.Close()
	for url, want := range map[string]string{
		plain.URL + "?to=" + secure.URL:                                    "",
		secure.URL + "?to=" + secure.URL:                                   "",
		secure.URL + "?to=" + plain.URL:                                    "redirected from secure URL",
		plain.URL + "?to=" + secure.URL + "?to=" + plain.URL:               "redirected from secure URL",
		plain.URL + "?to=" + strings.Replace(plain.URL, "//", "//a:b@", 1): "refusing to pass credentials",
	} {
		err := request{URL: url}.do(t.Context(), secure.Client().Transport, io.Discard)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}
}

func TestPrivateProxy(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs SSL_CERT_FILE")
	}
	w := newWorld(t)
	server := httptest.NewTLSServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "secret" {
			rw.WriteHeader(http.StatusUnauthorized)
			return
		}
		rw.Write(w.served[filepath.Ext(r.URL.Path)])
	}))
	defer server.Close()
	w.write("root.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	w.write("netrc", "machine other login you password wrong\r\nmacdef x\ndefault\n\nmachine "+server.Listener.Addr().String()+"\n login me password secret")
	t.Setenv("NETRC", filepath.Join(w.dir, "netrc"))
	t.Setenv("SSL_CERT_DIR", t.TempDir())
	t.Setenv("SSL_CERT_FILE", os.DevNull)
	w.env.GOPROXY = server.URL
	w.mustFail("unknown authority")

	// Had that request been made in this process, the roots would be fixed by now.
	t.Setenv("SSL_CERT_FILE", filepath.Join(w.dir, "root.pem"))
	w.mustFail("401 Unauthorized")
	w.env.GOAUTH = "netrc"
	w.mustFetch()
}

func TestTooLarge(t *testing.T) {
	w := newWorld(t)
	err := request{URL: w.env.GOPROXY + "/example.com/!lib/@v/v1.0.0.zip"}.fetch(t.Context(), io.Discard, 10)
	if err == nil || !strings.Contains(err.Error(), "larger than the limit") {
		t.Errorf("got %v", err)
	}
}
