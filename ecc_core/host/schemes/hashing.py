"""The core's hash."""

from ...errors import choose
from ...model.ecdsa import hash_name
from ...model.sha2 import SHA2
from ..channel import Channel
from ..messages import MessageSender, Pieces


class HashCalls(Channel):
    """A device's hash."""

    def hash(self, message: Pieces, hash: str | None = None) -> bytes:
        """The digest of a message of any length, which may come in pieces, as from a file.

        ``hash`` is by default ``hash_name``. The core has another SHA-2 if that is an operation.
        """
        sha = SHA2[choose("hash", hash_name(hash or self.hash_name), SHA2)]
        operation = "hash" if sha.name == self.hash_name else sha.name
        self._point(response := MessageSender(self, message).read_by(operation))
        return response.digest.to_bytes(sha.digest_bytes, "little")
