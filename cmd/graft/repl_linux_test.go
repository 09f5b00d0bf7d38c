package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hinshun/vt10x"
	"golang.org/x/sys/unix"
)

// A seat is the user's side of a pseudo-terminal on which the command runs.
type seat struct {
	t      *testing.T
	master *os.File
	cmd    *exec.Cmd
	unread string
	all    string         // that the command has written
	screen vt10x.Terminal // as that leaves it
}

func openPseudoTerminal(t *testing.T) (master, slave *os.File) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		t.Skip("no pseudo-terminals:", err)
	}
	master = os.NewFile(uintptr(fd), "/dev/ptmx")
	t.Cleanup(func() { master.Close() })
	n, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0)
	}
	if err == nil {
		err = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 120})
	}
	if err == nil {
		slave, err = os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	return master, slave
}

// sit starts the command, without arguments, and waits for its prompt.
// There is no go command to be found. The screen has 24 rows.
func sit(t *testing.T, dir string, env ...string) *seat {
	s := start(t, dir, env...)
	s.press("", ":help", prompt)
	return s
}

func start(t *testing.T, dir string, env ...string) *seat {
	master, slave := openPseudoTerminal(t)
	defer slave.Close()
	cmd := exec.Command(self(t))
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, slave, slave, slave
	cmd.Env = append(os.Environ(), asCommand+"=1", "PATH=", "GRAFT_HISTORY=", "TERM=xterm", "NO_COLOR=", "INPUTRC="+os.DevNull)
	cmd.Env = append(cmd.Env, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cmd.Process.Kill()
		cmd.Wait()
	})
	return &seat{t: t, master: master, cmd: cmd, screen: vt10x.New(vt10x.WithSize(120, 24))}
}

// prompt is what the REPL writes when it has taken the terminal back.
const prompt = "\x1b[?2004h> "

const ctrlC, ctrlR, altEnter, up, down, left, backspace = "\x03", "\x12", "\x1b\r", "\x1b[A", "\x1b[B", "\x1b[D", "\x7f"

// press types keys, and waits until each of the texts has appeared, in order.
func (s *seat) press(keys string, texts ...string) {
	s.t.Helper()
	if _, err := s.master.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
	s.master.SetReadDeadline(time.Now().Add(time.Minute))
	for _, text := range texts {
		for !strings.Contains(s.unread, text) {
			if err := s.read(); err != nil {
				s.t.Fatalf("after %q, waiting for %q: %v\nscreen: %q", keys, text, err, s.unread)
			}
		}
		_, s.unread, _ = strings.Cut(s.unread, text)
	}
}

func (s *seat) read() error {
	buf := make([]byte, 4096)
	n, err := s.master.Read(buf)
	s.unread += string(buf[:n])
	s.all += string(buf[:n])
	s.screen.Write(buf[:n])
	return err
}

// see types keys, and waits until the text on the screen ends in the given lines.
func (s *seat) see(keys string, lines ...string) {
	s.t.Helper()
	s.press(keys)
	for {
		text := strings.TrimSpace(regexp.MustCompile(` +\n`).ReplaceAllString(s.screen.String(), "\n"))
		if strings.HasSuffix(text, strings.Join(lines, "\n")) {
			s.unread = ""
			return
		}
		if err := s.read(); err != nil {
			s.t.Fatalf("after %q, waiting for %q: %v\nscreen:\n%s", keys, lines, err, text)
		}
	}
}

func (s *seat) leave() {
	s.t.Helper()
	s.press("\x04", "\x1b[?2004l")
	if err := s.cmd.Wait(); err != nil {
		s.t.Fatal(err)
	}
	conn, _ := s.master.SyscallConn()
	conn.Control(func(fd uintptr) {
		if mode, err := unix.IoctlGetTermios(int(fd), unix.TCGETS); err != nil || mode.Lflag&unix.ECHO == 0 {
			s.t.Errorf("the terminal is still raw (%v)", err)
		}
	})
}

func TestREPLOnATerminal(t *testing.T) {
	history := "GRAFT_HISTORY=" + filepath.Join(t.TempDir(), "history")
	s := sit(t, t.TempDir(), history)
	s.press("counter := 40\r", prompt)
	s.press("func next() int {\r", ". ")
	s.press("\treturn coun\t + 1 }\r", prompt)
	s.press("next()\r", "41 (int)", prompt)
	s.press("13"+left+"2\r", "123 (int)", prompt)
	s.press("strings.Has\t", "HasPrefix  HasSuffix")

	// At the prompt, Ctrl-C drops the line, and the lines before it.
	s.press(ctrlC, prompt)
	s.press("for {\r", ". ")
	s.press("counter = 0"+ctrlC, prompt)

	// It stops a loop, a wait and a read, and leaves behind what cannot be stopped.
	s.press("counter++; println(6 * 7); for {}\r", "42\r\n")
	s.press(ctrlC, "interrupted", prompt)
	s.press("println(6 * 7); select {}\r", "42\r\n")
	s.press(ctrlC, "interrupted", prompt)
	s.press("println(6 * 7); fmt.Scan(&counter)\r", "42\r\n")
	s.press(ctrlC, "interrupted", prompt)
	s.press("var mu sync.Mutex; mu.Lock(); println(6 * 7); mu.Lock()\r", "42\r\n")
	s.press(ctrlC, "interrupted", prompt)
	s.press("counter\r", "41 (int)", prompt)

	s.press("println(6 * 7); fmt.Scan(&counter)\r", "42\r\n")
	s.press("77\r", "1 (int), nil (error)", prompt)
	s.press("wake := make(chan int); go func() { panic(<-wake) }()\r", prompt)
	s.press("wake <- 5\r", "a goroutine has ended: panic: 5")
	s.press("0\r", "0 (int)", prompt)

	// A paste is one input, whose tabs complete nothing.
	s.press("\x1b[200~package main\r\rfunc main() {\r\tprintln(c\t* 2)\r}\r\rconst c = 21\r\x1b[201~", "main() runs it", prompt)
	s.press("main()\r", "42\r\n", prompt)
	s.press("max(1,\r\n2)\r\n", "2 (int)", prompt)
	s.press("1 + \x1b[200~2 +\r\n3\x1b[201~\r", "6 (int)", prompt)
	s.press("5 * 11\r", "55 (int)", prompt)
	s.leave()

	s = sit(t, t.TempDir(), history)
	s.press(up+"\r", "55 (int)", prompt)
	s.leave()
}

func TestREPLOnAPipe(t *testing.T) {
	var stdout, stderr strings.Builder
	cmd := exec.Command(self(t), "repl")
	cmd.Stdin = strings.NewReader("var name string\n_, _ = fmt.Scanln(&name)\nGopher\nname\nos.Exit(3)\n")
	cmd.Stdout, cmd.Stderr, cmd.Env = &stdout, &stderr, append(os.Environ(), asCommand+"=1")
	cmd.Run()
	got, want := result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}, result{"\"Gopher\" (string)\n", "exit status 3\n", 3}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestREPLHasTheProcess(t *testing.T) {
	cmd := exec.Command(self(t), "repl")
	cmd.Stdin = strings.NewReader("_ = os.Chdir(\"/\")\ndir, _ := os.Getwd()\ndir\n_ = debug.SetGCPercent(77)\ndebug.SetGCPercent(100)\n")
	cmd.Env = append(os.Environ(), asCommand+"=1")
	out, err := cmd.CombinedOutput()
	if want := "\"/\" (string)\n77 (int)\n"; err != nil || string(out) != want {
		t.Errorf("got %q and %v, want %q", out, err, want)
	}
}
