package modfetch

// This file makes one request. Only a downloader does that; see downloader.go.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"unicode"
)

// A request is for one file.
type request struct {
	URL   string
	Login login // for a server that wants more than the address gives
}

// do makes the request in this process.
func (req request) do(ctx context.Context, transport http.RoundTripper, dst io.Writer) error {
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, req.URL, nil)
	if err != nil {
		return err
	}
	if req.Login != (login{}) {
		get.SetBasicAuth(req.Login.User, req.Login.Password)
	}
	client := &http.Client{Transport: secureTransport{transport}}
	resp, err := client.Do(get)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if code := resp.StatusCode; code != http.StatusOK {
		return &downloadError{
			message:  fmt.Sprintf("reading %s: %d %s%s", get.URL.Redacted(), code, http.StatusText(code), explanation(resp)),
			notFound: code == http.StatusNotFound || code == http.StatusGone,
		}
	}
	_, err = io.Copy(dst, resp.Body)
	return err
}

// explanation returns what a server says about a failure, as a further line for the
// message, if that is a short piece of plain text.
func explanation(resp *http.Response) string {
	const limit = 500
	body, _ := io.ReadAll(io.LimitReader(resp.Body, limit))
	text := strings.Join(strings.Fields(string(body)), " ")
	isPlain := strings.HasPrefix(resp.Header.Get("Content-Type"), "text/plain")
	if !isPlain || text == "" || strings.ContainsFunc(text, unicode.IsControl) {
		return ""
	}
	return "\n\tserver response: " + text
}

// A secureTransport sees the first request and each redirect, and makes none that
// would give away a password or give up encryption.
type secureTransport struct{ http.RoundTripper }

func (t secureTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != "https" {
		if redirect := req.Response; redirect != nil && redirect.Request.URL.Scheme == "https" {
			return nil, fmt.Errorf("redirected from secure URL %s to an insecure one", redirect.Request.URL.Redacted())
		}
		if req.Header.Get("Authorization") != "" {
			return nil, errors.New("refusing to pass credentials to insecure URL")
		}
	}
	return t.RoundTripper.RoundTrip(req)
}

// A downloadError matches fs.ErrNotExist if the server has no such file.
type downloadError struct {
	message  string
	notFound bool
}

func (e *downloadError) Error() string        { return e.message }
func (e *downloadError) Is(target error) bool { return e.notFound && target == fs.ErrNotExist }
