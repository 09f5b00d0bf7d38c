"""Tests the kernel with Jupyter's client. TestKernelProtocol installs the kernel, and runs this."""

import base64
import struct
import tempfile
import unittest
import xml.etree.ElementTree as xml

import zmq
from jupyter_client.manager import KernelManager
from jupyter_client.session import Session

TIMEOUT = 60


class KernelTest(unittest.TestCase):
    """The tests of a class share one kernel."""

    settings = {"ip": "127.0.0.1"}
    log = None

    @classmethod
    def setUpClass(cls):
        cls.manager = KernelManager(kernel_name="graft", **cls.settings)
        cls.manager.start_kernel(stderr=cls.log)
        cls.addClassCleanup(cls.manager.shutdown_kernel, now=True)
        cls.client = cls.manager.client()
        cls.client.start_channels()
        cls.addClassCleanup(cls.client.stop_channels)
        cls.client.wait_for_ready(TIMEOUT)

    def reply(self, request):
        while True:
            message = self.client.get_shell_msg(timeout=TIMEOUT)
            if message["parent_header"]["msg_id"] == request:
                return message["content"]

    def published(self, request):
        """Yields the type and content of each output of a request, until the kernel is idle."""
        while True:
            message = self.client.get_iopub_msg(timeout=TIMEOUT)
            kind, content = message["msg_type"], message["content"]
            if message["parent_header"].get("msg_id") != request:
                continue
            if content.get("execution_state") == "idle":
                return
            if kind not in ("status", "execute_input"):
                yield kind, content

    def outputs(self, code, **options):
        """Runs a cell, and returns pairs such as ("stdout", text) and ("execute_result", data)."""
        request = self.client.execute(code, **options)
        outputs = []
        for kind, content in self.published(request):
            if kind != "stream":
                outputs.append((kind, content.get("data", content)))
            elif outputs and outputs[-1][0] == content["name"]:
                outputs[-1] = (content["name"], outputs[-1][1] + content["text"])
            else:
                outputs.append((content["name"], content["text"]))
        self.last_reply = self.reply(request)
        return outputs

    def only(self, want, code):
        outputs = self.outputs(code)
        self.assertEqual([kind for kind, _ in outputs], [want], outputs)
        return outputs[0][1]

    def value(self, code):
        data = self.only("execute_result", code)
        self.assertEqual(list(data), ["text/plain"], code)
        return data["text/plain"]

    def error(self, code):
        content = self.only("error", code)
        self.assertEqual(self.last_reply["status"], "error")
        return content["ename"], "\n".join(content["traceback"])


class Cells(KernelTest):
    def test_info(self):
        info = self.reply(self.client.kernel_info())
        self.assertEqual((info["implementation"], info["language_info"]["name"]), ("graft", "go"))

    def test_state(self):
        self.assertEqual(self.outputs("total := 40\nfunc add(n int) { total += n }"), [])
        count = self.last_reply["execution_count"]
        self.assertEqual(self.value("add(2)\r\ntotal"), "42 (int)")
        self.assertEqual(self.last_reply["execution_count"], count + 1)
        self.assertEqual(self.outputs(" \n// nothing"), [])

    def test_silent(self):
        self.outputs("quiet := 1")
        count = self.last_reply["execution_count"]
        self.assertEqual(self.outputs("quiet++; fmt.Println(1); 2", silent=True), [])
        self.assertEqual(self.last_reply["execution_count"], count)
        self.assertEqual(self.value("quiet"), "2 (int)")

    def test_output_is_in_order(self):
        outputs = self.outputs("""
            fmt.Print("a")
            syscall.Write(1, []byte("b"))
            echo := exec.Command("/bin/echo", "c"); echo.Stdout = os.Stdout; echo.Run()
            1
            log.SetFlags(0); log.Print("d")
            2
            var wg sync.WaitGroup; wg.Go(func() { fmt.Print("e") }); wg.Wait()
            3""")
        self.assertEqual(outputs, [
            ("stdout", "abc\n"), ("display_data", {"text/plain": "1 (int)"}),
            ("stderr", "d\n"), ("display_data", {"text/plain": "2 (int)"}),
            ("stdout", "e"), ("execute_result", {"text/plain": "3 (int)"}),
        ])

    def test_raw_standard_error(self):
        self.assertEqual(self.only("stderr", 'syscall.Write(2, []byte("raw")); return'), "raw")
        self.assertEqual(self.only("stderr", 'println("built in")'), "built in\n")

    def test_closing_a_stream_lasts_for_one_cell(self):
        for name in ("Stdout", "Stderr"):
            self.assertEqual(self.only(name.lower(), f'fmt.Fprint(os.{name}, "last"); _ = os.{name}.Close()'), "last")
            self.assertEqual(self.only(name.lower(), f'fmt.Fprint(os.{name}, "again")'), "again")
        self.assertEqual(self.only("stdout", "closed := 1\n:type closed"), "int\n")

    def test_much_output(self):
        text = self.only("stdout", 'fmt.Print(strings.Repeat("世", 100000)); for i := range 50000 { fmt.Println(i) }')
        self.assertTrue(text == "世" * 100000 + "".join(f"{i}\n" for i in range(50000)))

    def test_goroutine_prints_after_its_cell(self):
        request = self.client.execute(
            'go func() { for { if _, err := os.Stat("flag"); err == nil { fmt.Print("late"); return }; time.Sleep(1e6) } }()')
        self.assertEqual(list(self.published(request)), [])
        open("flag", "w").close()
        self.assertEqual(next(self.published(request))[1]["text"], "late")

    def test_errors(self):
        name, text = self.error("ok := 1\n_ = missing")
        self.assertEqual((name, text), ("CompileError", f"cell{self.last_reply['execution_count']}:2:5: undefined: missing"))
        name, text = self.error("func at(i int) int {\n\treturn []int{}[i]\n}\nat(3)")
        self.assertEqual(name, "Panic")
        self.assertRegex(text, r"index out of range.*\n\tcell\d+:2 in at\n\tcell\d+:4")
        self.assertEqual(self.error("os.Exit(3)")[0], "Exit")
        self.assertEqual(self.value("1"), "1 (int)")

    def test_an_error_aborts_waiting_cells(self):
        failing = self.client.execute('for { if _, err := os.Stat("sent"); err == nil { panic(1) }; time.Sleep(1e8) }')
        waiting = self.client.execute("1")
        open("sent", "w").close()
        self.assertEqual(self.reply(failing)["status"], "error")
        self.assertEqual(self.reply(waiting)["status"], "aborted")
        self.assertEqual(self.value("2"), "2 (int)")

    def test_commands(self):
        self.assertEqual(self.only("stdout", "half := 0.5\n:type half\n:type []int{\n1,\n}"), "float64\n[]int\n")
        self.assertRegex(self.outputs(":type 1\n\n_ = missing")[-1][1]["evalue"], r"^cell\d+:3:5: ")
        self.assertEqual(self.value("len(`\n:type`)"), "6 (int)")
        self.assertIn("unknown command", self.error(":nonsense")[1])
        self.assertIn(":inspect", self.only("stdout", ":help"))
        self.assertEqual([kind for kind, _ in self.outputs(":time 1")], ["execute_result", "stdout"])

    def test_interrupt(self):
        def by_message():
            self.client.control_channel.send(self.client.session.msg("interrupt_request", {}))
            self.assertEqual(self.client.get_control_msg(timeout=TIMEOUT)["msg_type"], "interrupt_reply")

        self.outputs("kept := 7; blocked, writer, _ := os.Pipe(); signal.Reset()")
        for interrupt in (self.manager.interrupt_kernel, by_message):
            for code in ("for {}", "select {}", "time.Sleep(time.Hour)", "for { fmt.Println(1) }", "blocked.Read(make([]byte, 1))"):
                request = self.client.execute('fmt.Println("started"); ' + code)
                self.assertEqual(next(self.published(request))[0], "stream")  # while it runs
                interrupt()
                self.assertEqual(self.reply(request)["ename"], "Interrupted", code)
                self.assertEqual(self.value("kept"), "7 (int)")
        by_message()  # with nothing to stop
        self.assertEqual(self.value("kept"), "7 (int)")

    def test_images(self):
        png = base64.b64decode(self.only("execute_result", "image.NewRGBA(image.Rect(0, 0, 3, 2))")["image/png"])
        self.assertEqual((png[1:4], struct.unpack(">II", png[16:24])), (b"PNG", (3, 2)))
        pair = "func() (image.Image, error) { return image.NewGray(image.Rect(0, 0, 1, 1)), nil }()"
        self.assertIn("image/png", self.only("execute_result", pair))
        for code in ("image.Rect(0, 0, 3, 2)", "image.Black", "(*image.RGBA)(nil)", "new(image.RGBA)"):
            self.value(code)

    def test_markup(self):
        self.assertEqual(self.only("execute_result", 'template.HTML("<b>x</b>")')["text/html"], "<b>x</b>")
        self.outputs("""
            type bold string
            func (b bold) HTML() string { return "<b>" + string(b) + "</b>" }
            type dot struct{}
            func (dot) SVG() string { return "<svg/>" }
            type broken struct{}
            func (broken) SVG() string { panic("no") }""")
        self.assertEqual(self.only("execute_result", 'bold("x")')["text/html"], "<b>x</b>")
        self.assertEqual(self.only("execute_result", "dot{}")["image/svg+xml"], "<svg/>")
        self.assertEqual(self.error("broken{}")[0], "Panic")

    def test_strings_stay_text(self):
        for code in ('"<b>x</b>"', '"<svg></svg>"', '[]byte("<html>")', 'errors.New("<b>")'):
            self.value(code)
        self.outputs('tagged := struct{ S string `a:"<i>\x01"` }{"</text><script>&\\x00"}')
        picture = xml.fromstring(self.only("display_data", ":inspect tagged")["image/svg+xml"])
        self.assertLessEqual({e.tag.split("}")[1] for e in picture.iter()}, {"svg", "rect", "path", "text", "circle"})
        self.assertIn("</text><script>&", "".join(picture.itertext()))

    def test_complete(self):
        self.outputs("größe := struct{ Höhe int }{}")
        for before, after, word, matches in (
            ('_ = "😀"; strings.ToU', "(s)", "ToU", ["ToUpper", "ToUpperSpecial"]),
            ("1\ngröße.Hö", "\n2", "Hö", ["Höhe"]),
            ("1\n:insp", "", ":insp", [":inspect "]),
            (":type 1\ngrö", "", "grö", ["größe"]),
            ("nothing.", "", "", []),
        ):
            reply = self.reply(self.client.complete(before + after, len(before)))
            self.assertEqual((reply["matches"], reply["cursor_start"], reply["cursor_end"]),
                             (matches, len(before) - len(word), len(before)))

    def test_inspect(self):
        self.outputs("// twice doubles n.\nfunc twice(n int) int { return 2 * n }")
        for before, after, want in (
            ('_ = "😀😀😀😀"; strings.Rep', "eat", "func Repeat("),
            ("twice(", ")", "n int"),
            ("fmt.Println(twice(1", "))", "doubles"),
            ("twice(1)", "", "doubles"),
            (":time tw", "ice(1)", "n int"),
        ):
            reply = self.reply(self.client.inspect(before + after, len(before)))
            self.assertIn(want, reply["data"]["text/plain"])
        self.assertFalse(self.reply(self.client.inspect("nothing", 3))["found"])

    def test_is_complete(self):
        for code, status in (("1", "complete"), ("if true {", "incomplete"), (":type 1\n1 +", "incomplete"), (":help", "complete")):
            self.assertEqual(self.reply(self.client.is_complete(code))["status"], status, code)

    def connect(self, kind, port):
        socket = zmq.Context.instance().socket(kind)
        self.addCleanup(socket.close, linger=0)
        socket.rcvtimeo = TIMEOUT * 1000
        socket.connect(f"tcp://127.0.0.1:{port}")
        return socket

    def test_heartbeat(self):
        socket = self.connect(zmq.REQ, self.manager.hb_port)
        for ping in (b"one", b"two"):
            socket.send(ping)
            self.assertEqual(socket.recv(), ping)

    def test_signatures(self):
        def signed(session, code):
            return session.serialize(session.msg("execute_request", {"code": code}))

        self.outputs("runs := 0")
        session = self.client.session
        good = signed(session, "runs++")
        socket = self.connect(zmq.DEALER, self.manager.shell_port)
        for frames in (
            good,
            good,
            [good[0], good[1].upper()] + good[2:],
            signed(Session(key=b"another key"), "runs += 10"),
            signed(Session(key=b""), "runs += 100"),
            signed(session, "")[:-1] + [b'{"code": "runs += 1000"}'],
            good[:3],
            [b"no delimiter"],
        ):
            socket.send_multipart(frames)
        session.send(socket, "kernel_info_request", {})
        replies = [session.recv(socket, mode=0)[1]["msg_type"] for _ in range(2)]
        self.assertEqual(replies, ["execute_reply", "kernel_info_reply"])
        self.assertEqual(self.value("runs"), "1 (int)")

    def test_bad_requests_are_answered(self):
        for kind, content in (("execute_request", {"code": 1}), ("unheard_of_request", {})):
            message = self.client.session.msg(kind, content)
            self.client.shell_channel.send(message)
            self.assertEqual(self.reply(message["msg_id"])["status"], "error")


class Lifetime(KernelTest):
    def test_restart_and_shutdown(self):
        self.outputs("old := 1")
        self.manager.restart_kernel()
        self.client.wait_for_ready(TIMEOUT)
        self.assertIn("cell1:1:1: undefined: old", self.error("old")[1])

        next(self.published(self.client.execute("fmt.Println(); for {}")))
        self.client.shutdown()
        self.assertEqual(self.client.get_control_msg(timeout=TIMEOUT)["content"], {"status": "ok", "restart": False})
        self.assertEqual(self.manager.provisioner.process.wait(TIMEOUT), 0)


class Crash(KernelTest):
    log = tempfile.TemporaryFile()

    def test_a_fatal_error_ends_the_process(self):
        # The runtime's report is longer than a pipe can hold.
        self.client.execute("""
            for range 300 { go func() { select {} }() }
            debug.SetMaxStack(1 << 20)
            cycle := map[int]any{}
            cycle[0] = cycle
            fmt.Println(cycle)""")
        self.assertEqual(self.manager.provisioner.process.wait(TIMEOUT), 2)
        self.log.seek(0)
        self.assertIn(b"fmt.(*pp).printValue", self.log.read())


class UnixSockets(KernelTest):
    settings = {"transport": "ipc", "ip": "kernel"}

    def test_cell(self):
        self.assertEqual(self.value("1"), "1 (int)")


unittest.main()
