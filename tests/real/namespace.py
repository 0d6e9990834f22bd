"""A network namespace that has only loopback, so that a vendor's program can reach nothing but our server.

    with Namespace() as namespace:
        listener = namespace.listen()               # a socket in there, served from out here
        subprocess.run([*namespace.prefix, "codex", ...])

Where the system allows no namespace, `isolated` is false and both work on the ordinary loopback.
"""

import shutil
import socket
import subprocess
import sys

# Holds the namespace open, and hands out a listening socket for each byte that it is sent.
_KEEPER = """
import fcntl, socket, struct
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
line = socket.socket(fileno=0)
line.send(b".")
while line.recv(1):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(line, [b"."], [listener.fileno()])
"""
_UNSHARE, _NSENTER = shutil.which("unshare"), shutil.which("nsenter")


class Namespace:
    def __init__(self):
        self.isolated = False
        self.prefix = []
        self._keeper = None

    def __enter__(self):
        if _UNSHARE and _NSENTER:
            self._line, theirs = socket.socketpair()
            with theirs:
                command = [_UNSHARE, "--map-root-user", "--net", sys.executable, "-c", _KEEPER]
                self._keeper = subprocess.Popen(command, stdin=theirs)
            self.isolated = bool(self._line.recv(1))
        if self.isolated:
            self.prefix = [
                _NSENTER,
                f"--target={self._keeper.pid}",
                "--user",
                "--net",
                "--preserve-credentials",
            ]
        return self

    def __exit__(self, *_):
        if self._keeper:
            self._line.close()
            self._keeper.wait()

    def listen(self):
        if not self.isolated:
            return socket.create_server(("127.0.0.1", 0))
        self._line.send(b".")
        _, (descriptor,), _, _ = socket.recv_fds(self._line, 1, 1)
        return socket.socket(fileno=descriptor)
