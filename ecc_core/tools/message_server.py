"""Serving messages that follow their length in four bytes, to several clients in turn."""

import selectors
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, NoReturn

MOST_CLIENTS = 128

_HEAD = 4


Replier = Callable[[bytes], bytes]


class Service(NamedTuple):
    """``connect`` gives what answers a new client, none of whose messages exceeds ``longest``."""

    listener: socket.socket
    connect: Callable[[], Replier]
    longest: int


def serve_messages(*services: Service) -> NoReturn:
    """No client is waited for, and there is one thread, so no answerer need be re-entrant.

    A client is dropped if it announces too long a message, or lets its replies pile up.
    """
    clients: dict[socket.socket, tuple[bytearray, Replier, int]] = {}

    def admit(service: Service) -> None:
        with suppress(BlockingIOError, ConnectionError):  # It has given up already.
            client, _ = service.listener.accept()
            if len(clients) == MOST_CLIENTS:
                return client.close()
            client.setblocking(False)
            clients[client] = bytearray(), service.connect(), service.longest
            selector.register(client, selectors.EVENT_READ)

    with selectors.DefaultSelector() as selector:
        for service in services:
            service.listener.setblocking(False)
            selector.register(service.listener, selectors.EVENT_READ)
        try:
            while True:
                ready = {key.fileobj for key, _ in selector.select()}
                for client in [each for each in clients if each in ready]:
                    if not _attend(client, *clients[client]):
                        selector.unregister(client)
                        del clients[client]
                        client.close()
                for service in (each for each in services if each.listener in ready):
                    admit(service)
        finally:
            for client in clients:
                client.close()


def _attend(client: socket.socket, received: bytearray, answer: Replier, longest: int) -> bool:
    """Read on, to the end of one message at most, and answer that. False if the client is to go."""

    def size() -> int:
        return _HEAD + (int.from_bytes(received[:_HEAD]) if len(received) >= _HEAD else 0)

    try:
        received += (piece := client.recv(size() - len(received)))
        if not piece or size() > _HEAD + longest:
            return False
        if len(received) == size():
            reply = answer(bytes(received[_HEAD:]))
            received.clear()
            client.sendall(len(reply).to_bytes(_HEAD) + reply)
    except OSError:
        return False
    return True
