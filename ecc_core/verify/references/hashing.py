"""The reference for the core's hash."""

import hashlib
from random import Random

from ...protocol.operation import Operation
from ...protocol.schema import Request
from ...schemes.hashing.operations import HASHING_SCHEME
from .base import SchemeReference, reading_jobs
from .state import Answer


class HashingReference(SchemeReference):
    scheme = HASHING_SCHEME

    def hash(self, r: Request) -> Answer:
        return self._digest(r, self.core.hash.name)

    def sha256(self, r: Request) -> Answer:
        return self._digest(r, "sha256")

    def sha384(self, r: Request) -> Answer:
        return self._digest(r, "sha384")

    def sha512(self, r: Request) -> Answer:
        return self._digest(r, "sha512")

    def _digest(self, r: Request, name: str) -> Answer:
        if (message := self.core.read(r)) is not None:
            digest = hashlib.new(name, message).digest()
            self.core.digest = int.from_bytes(digest, "little")
        return 0, 0

    def example(
        self, operation: Operation, job: Request, message: bytes, rng: Random
    ) -> list[Request]:
        return reading_jobs(job.op, message, self.core.hash.digest_bytes)
