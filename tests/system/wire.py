"""NNG's framing on tcp, for tests that stand between their own daemons."""

import socket
import struct
import threading

from harness import PATIENCE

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
