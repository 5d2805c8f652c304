"""NNG's framing on tcp, for tests that stand between their own daemons."""

import base64
import ctypes
import ctypes.util
import json
import os
import random
import socket
import struct
import threading
from contextlib import suppress
from pathlib import Path

from harness import PATIENCE, wait_for

BUS_GREETING = b"\0SP\0\0\x70\0\0"


def port_of(daemon):
    return int(daemon.config["gossip"]["listen"].rsplit(":", 1)[1])


def frame(message):
    return struct.pack(">Q", len(message)) + message


def messages_in(stream):
    """The whole messages in one direction of a connection."""
    messages, at = [], len(BUS_GREETING)
    while at + 8 <= len(stream):
        end = at + 8 + struct.unpack_from(">Q", stream, at)[0]
        if end <= len(stream):
            messages.append(bytes(stream[at + 8:end]))
        at = end
    return messages


def dial(daemon, timeout=PATIENCE):
    """A connection that NNG takes for a bus peer."""
    client = socket.create_connection(("127.0.0.1", port_of(daemon)), timeout)
    client.sendall(BUS_GREETING)
    client.recv(len(BUS_GREETING), socket.MSG_WAITALL)
    return client


def close_then_reset(connection):
    connection.shutdown(socket.SHUT_WR)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


class Peer:
    """A node as docs/protocol.md describes it, with no models. It dials one daemon."""

    def __init__(self, daemon, name):
        self.sodium = ctypes.CDLL(ctypes.util.find_library("sodium"))
        self.key = base64.b64decode(Path(daemon.config["gossip"]["key_file"]).read_text())
        self.name, self.session = name, os.urandom(16)
        self.sequence = self.news = 0
        self.records = {}  # the last body heard, by node and model
        self.lock = threading.Lock()
        self.connection = dial(daemon)
        self.thread = threading.Thread(target=self.listen, daemon=True)
        self.thread.start()
        wait_for(lambda: (name, "alive") in
                 [(row["node"], row["state"]) for row in daemon.request("peers")["nodes"]])

    def send(self, bodies=(), **header):
        with self.lock:
            self.sequence += 1
            self.news += bool(bodies)
            header = {"v": 1, "node": self.name, "news": self.news, **header}
            plain = "\n".join([json.dumps(header), *bodies]).encode()
            nonce = self.session + struct.pack("<Q", self.sequence)
            sealed = ctypes.create_string_buffer(len(plain) + 16)
            self.sodium.crypto_aead_xchacha20poly1305_ietf_encrypt(
                sealed, None, plain, ctypes.c_uint64(len(plain)), None, ctypes.c_uint64(0), None,
                nonce, self.key)
            self.connection.sendall(frame(nonce + sealed.raw))

    def publish(self, records):
        """Passes on new versions of other nodes' records, given as bodies by node and model."""
        entries = [[node, model, "", self.news + 1, 0, 1, 0, 3600] for node, model in records]
        self.send(records.values(), records=entries)

    def hear(self, message):
        nonce, sealed = message[:24], message[24:]
        plain = ctypes.create_string_buffer(len(sealed) - 16)
        assert not self.sodium.crypto_aead_xchacha20poly1305_ietf_decrypt(
            plain, None, None, sealed, ctypes.c_uint64(len(sealed)), None, ctypes.c_uint64(0),
            nonce, self.key)
        header, *bodies = plain.raw.decode().split("\n")
        header = json.loads(header)
        for entry, body in zip(header.get("records", ()), bodies):
            self.records[entry[0], entry[1]] = body
        if "hears" in header:
            self.send(hears=[int.from_bytes(part, "little") for part in (nonce[:6], nonce[16:])])

    def listen(self):
        with self.connection.makefile("rb") as stream, suppress(OSError):
            while size := stream.read(8):
                self.hear(stream.read(int.from_bytes(size, "big")))

    def close(self):
        self.connection.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        self.connection.close()


class Relay:
    """Stands in front of a daemon's listener, keeps what passes, and can swallow it instead."""

    def __init__(self, daemon):
        self.target = ("127.0.0.1", port_of(daemon))
        self.server = socket.create_server(("127.0.0.1", 0))
        self.address = f"tcp://127.0.0.1:{self.server.getsockname()[1]}"
        self.streams = {"inward": [], "outward": []}
        self.swallowed = set()  # directions; the connection stays open, and greetings still pass
        self.connections = []
        self.thread = threading.Thread(target=self.accept, daemon=True)
        self.thread.start()

    def accept(self):
        while True:
            try:
                client, _ = self.server.accept()
            except OSError:
                return
            try:
                target = socket.create_connection(self.target)
            except OSError:
                client.close()
                continue
            self.connections += [client, target]
            for ends in (client, target, "inward"), (target, client, "outward"):
                threading.Thread(target=self.pump, args=ends, daemon=True).start()

    def pump(self, source, sink, direction):
        stream = bytearray()
        self.streams[direction].append(stream)
        try:
            while data := source.recv(65536 if stream else len(BUS_GREETING)):
                if not stream or direction not in self.swallowed:
                    sink.sendall(data)
                stream += data
            sink.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass

    def messages(self, direction):
        return [m for stream in self.streams[direction] for m in messages_in(stream)]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        for connection in self.server, *self.connections:
            connection.close()


class LossyRelay(Relay):
    """Loses a share of the messages, each whole."""

    def __init__(self, daemon, loss, seed):
        self.loss, self.random = loss, random.Random(seed)
        super().__init__(daemon)

    def pump(self, source, sink, direction):
        try:
            with source.makefile("rb") as stream:
                sink.sendall(stream.read(len(BUS_GREETING)))
                while head := stream.read(8):
                    message = stream.read(int.from_bytes(head, "big"))
                    if self.random.random() >= self.loss:
                        sink.sendall(head + message)
            sink.shutdown(socket.SHUT_RDWR)
        except (OSError, ValueError):
            pass
