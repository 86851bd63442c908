"""A line between a browser and the host that can be cut."""

import select
import socket
import threading
import time
from contextlib import suppress


class Network:
    """Carries connections to a port. A `cut` swallows what is sent for a moment, and then breaks them all."""

    def __init__(self, port):
        self._target, self._listener, self._cuts, self._swallowing = (
            port,
            socket.create_server(("127.0.0.1", 0)),
            0,
            False,
        )
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self, seconds):
        self._swallowing = True
        time.sleep(seconds)
        self._cuts += 1
        self._swallowing = False

    def _accept(self):
        while True:
            threading.Thread(target=self._carry, args=(self._listener.accept()[0],), daemon=True).start()

    def _carry(self, near):
        cuts = self._cuts
        with suppress(OSError), near, socket.create_connection(("127.0.0.1", self._target)) as far:
            while True:
                for end in select.select([near, far], [], [], 0.02)[0]:
                    if not (data := end.recv(2**16)):
                        return
                    swallowed = self._swallowing
                    if cuts != self._cuts:
                        return
                    if not swallowed:
                        (far if end is near else near).sendall(data)
                if cuts != self._cuts:
                    return
