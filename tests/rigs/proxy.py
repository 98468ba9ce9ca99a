"""A loopback proxy that breaks the network between a client and one of the tests' own servers."""

import asyncio
import ctypes
import socket
import struct
from contextlib import suppress
from dataclasses import dataclass

from portqueue._runtime.loops import LoopThread
from portqueue.spec import ServerUrl
from tests.rigs.process import HOST, free_port

_SO_ATTACH_FILTER = 26
_ACCEPT_NOTHING = ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0))  # BPF's `ret #0`
_FILTER_PROGRAM = struct.pack("HP", 1, ctypes.addressof(_ACCEPT_NOTHING))


@dataclass(eq=False)
class Link:
    client: asyncio.StreamWriter
    server: asyncio.StreamWriter
    silent: bool = False
    loses_reply: bool = False

    def cut(self):
        self.client.transport.abort()
        self.server.transport.abort()


class Proxy:
    """Use as `with Proxy(server.url) as proxy`, and connect to `proxy.url`. It runs on a thread of its own.

    Attributes:
        delay_seconds: How long each piece of traffic is held.
        drops_new: New connections are accepted, and then hear nothing.
        edit_reply: A function that each piece of the server's traffic passes through.
        replies_lost: How often `lose_reply_to` has struck.
    """

    def __init__(self, url):
        self._target, self._port = ServerUrl.parse(url), free_port()
        self.url = url.replace(self._target.hosts, f"{HOST}:{self._port}")
        self.delay_seconds, self.drops_new, self.replies_lost = 0, False, 0
        self.edit_reply = bytes
        self._links, self._marker, self._last_words = set(), None, None

    def __enter__(self):
        self._thread = LoopThread("proxy")
        self._server = self._thread.submit(asyncio.start_server(self._serve, HOST, self._port)).result()
        return self

    def __exit__(self, *exc_info):
        self.cut()
        self._call(self._server.close)
        self._thread.stop()

    def cut(self, links=None):
        """Reset these connections, or else all."""
        self._call(lambda: [link.cut() for link in list(self._links if links is None else links)])

    def move_to(self, url):
        """Send new connections to a server, and leave the open ones alone. Say whether that is a change."""
        before, self._target = self._target, ServerUrl.parse(url)
        return before != self._target

    def silence(self):
        """Drop all further traffic on the open connections, a hang-up included. Return them."""
        links = self._call(self._links.copy)
        for link in links:
            link.silent = True
        return links

    def vanish(self):
        """Be a machine that has lost power: acknowledge no packet, on any connection. It needs Linux."""

        def drop_packets():
            self.drops_new = True
            sockets = [link.client.get_extra_info("socket") for link in self._links]
            for each in [*self._server.sockets, *sockets]:
                with suppress(OSError):  # It has closed meanwhile.
                    each.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, _FILTER_PROGRAM)
            for link in self._links:
                link.silent = True
                link.server.transport.abort()

        self._call(drop_packets)

    def silence_after(self, marker):
        """Pass on the next request that holds these bytes, and then nothing more on its connection."""
        self._last_words = marker

    def has_silent_link(self):
        return self._call(lambda: any(link.silent for link in self._links))

    def lose_reply_to(self, marker):
        """Pass on the next request that holds these bytes, and reset its connection in place of the reply."""
        self._marker = marker

    def _call(self, function):
        async def call():
            return function()

        return self._thread.submit(call()).result()

    async def _serve(self, from_client, to_client):
        try:
            from_server, to_server = await asyncio.open_connection(self._target.host, self._target.port)
        except OSError:
            to_client.transport.abort()
            return
        link = Link(to_client, to_server, silent=self.drops_new)
        self._links.add(link)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(
                self._pump(link, from_client, to_server), self._pump(link, from_server, to_client)
            )
        self._links.discard(link)
        link.cut()

    async def _pump(self, link, source, sink):
        with suppress(OSError):
            while data := await source.read(2**16):
                if self.delay_seconds:
                    await asyncio.sleep(self.delay_seconds)
                if link.silent:
                    continue
                if sink is link.client and link.loses_reply:
                    self.replies_lost += 1
                    link.cut()
                    break
                if sink is link.server and self._marker is not None and self._marker in data:
                    self._marker, link.loses_reply = None, True
                if sink is link.server and self._last_words is not None and self._last_words in data:
                    self._last_words, link.silent = None, True
                sink.write(self.edit_reply(data) if sink is link.client else data)
                await sink.drain()
        if not link.silent:
            sink.close()
