package modfetch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"unicode"
)

// The program that needs a module goes on to run in this process, and must find the
// standard library as a built program would. But the first request fixes for good
// what HTTP_PROXY, SSL_CERT_FILE and the resolver's settings mean, before the program
// could set them. So each request is made by a downloader: this executable, started
// again with downloaderArg.
//
// It reads a request from its standard input, which unlike its arguments is hidden
// from other users. It writes the body to its standard output, and after a failure
// the message to its standard error.
const downloaderArg = "-graft-download"

// exitNotFound is the status of a downloader whose server has no such file.
const exitNotFound = 4

// The check is in an init function so that every executable that links this package can
// act as a downloader, tests included.
func init() {
	if len(os.Args) == 2 && os.Args[1] == downloaderArg {
		os.Exit(runDownloader())
	}
}

// A request is what a downloader reads, as JSON.
type request struct {
	URL   string
	Login login // for a server that wants more than the address gives
}

// fetch has a downloader carry out req, and copies at most limit bytes to dst.
func (req request) fetch(ctx context.Context, dst io.Writer, limit int64) error {
	exe, err := os.Executable()
	if err != nil {
		return err
	}
	var message bytes.Buffer
	body := &limitedWriter{dst: dst, limit: limit}
	cmd := exec.CommandContext(ctx, exe, downloaderArg)
	cmd.Stdout = body
	cmd.Stderr = &message
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	// If this fails, the downloader has ended, and its status says why.
	_ = json.NewEncoder(stdin).Encode(req)

	err = cmd.Wait()
	if err != nil && message.Len() > 0 {
		err = &downloadError{
			message:  message.String(),
			notFound: cmd.ProcessState.ExitCode() == exitNotFound,
		}
	}
	return cmp.Or(ctx.Err(), body.err, err)
}

// runDownloader is the main function of a downloader. It returns the exit status.
func runDownloader() int {
	var req request
	err := json.NewDecoder(os.Stdin).Decode(&req)
	if err == nil {
		// The input ends early only if the parent has died.
		go func() {
			io.Copy(io.Discard, os.Stdin)
			os.Exit(1)
		}()
		err = req.do(http.DefaultTransport, os.Stdout)
	}
	if err == nil {
		return 0
	}
	fmt.Fprint(os.Stderr, err)
	if errors.Is(err, fs.ErrNotExist) {
		return exitNotFound
	}
	return 1
}

// do makes the request in this process.
func (req request) do(transport http.RoundTripper, dst io.Writer) error {
	get, err := http.NewRequest(http.MethodGet, req.URL, nil)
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

// A limitedWriter fails past its limit, and remembers why it failed.
type limitedWriter struct {
	dst            io.Writer
	limit, written int64
	err            error
}

func (w *limitedWriter) Write(p []byte) (n int, _ error) {
	w.written += int64(len(p))
	if w.written > w.limit {
		w.err = fmt.Errorf("download is larger than the limit of %d MB", w.limit>>20)
	} else {
		n, w.err = w.dst.Write(p)
	}
	return n, w.err
}
