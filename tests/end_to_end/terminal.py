"""A real pseudo-terminal, with a berth command as its session."""

import contextlib
import fcntl
import os
import re
import struct
import termios


class Terminal:
    def __init__(self, case, *words):
        self.case = case
        self.keys, self.device = os.openpty()
        for descriptor in (self.keys, self.device):
            case.addCleanup(os.close, descriptor)
        os.set_blocking(self.keys, False)
        self.resize(30, 100)
        self.as_found = termios.tcgetattr(self.device)
        self.unread = ""
        self.process = case.start(
            *words,
            **dict.fromkeys(["stdin", "stdout", "stderr"], self.device),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def resize(self, rows, columns):
        fcntl.ioctl(self.keys, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def is_raw(self):
        return termios.tcgetattr(self.device) != self.as_found

    def type(self, text):
        os.write(self.keys, text.encode())

    def expect(self, pattern):
        def look():
            with contextlib.suppress(BlockingIOError):
                self.unread += os.read(self.keys, 65536).decode()
            return re.search(pattern, self.unread)

        try:
            found = self.case.until(look)
        except AssertionError:
            self.case.fail(f"{pattern!r} is not in {self.unread!r}")
        self.unread = self.unread.removeprefix(self.unread[: found.end()])
        return found
