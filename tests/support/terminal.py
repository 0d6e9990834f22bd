"""A command on a pseudo-terminal. POSIX only."""

import os
import re
import subprocess
import threading

from tests.support.council import wait_until

_ESCAPE = re.compile(r"\x1b(\[[0-9;:<=>?]*[ -/]*[@-~]|\][^\a]*\a)")


class Terminal:
    def __init__(self, command, cwd, env, size=(100, 30)):
        import termios

        self._master, slave = os.openpty()
        termios.tcsetwinsize(slave, size[::-1])
        self.process = subprocess.Popen(
            command,
            cwd=cwd,
            env={"TERM": "xterm-256color", **env},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
        )
        os.close(slave)
        self.raw = bytearray()
        self._since = 0
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def text(self):
        """All that was drawn since the last key."""
        return _ESCAPE.sub("", self.raw[self._since :].decode(errors="replace"))

    def received(self, data):
        self.raw += data

    def expect(self, text):
        wait_until(lambda: text in self.text or not self._reader.is_alive())
        assert text in self.text

    def type(self, keys):
        self._since = len(self.raw)
        os.write(self._master, keys.encode())

    def finish(self, keys="q"):
        """Returns the exit code."""
        self.type(keys)
        self._reader.join(120)
        return self.process.wait(10)

    def close(self):
        if self.process.poll() is None:
            self.process.terminate()
            self.process.wait()
        self._reader.join()
        os.close(self._master)

    def _read(self):
        try:
            while data := os.read(self._master, 1 << 16):
                self.received(data)
        except OSError:  # how Linux says that the other end has closed
            pass
