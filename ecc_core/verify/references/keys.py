"""The reference for slots, and for keys that the core generates or derives."""

import hashlib
from collections.abc import Iterator, Mapping
from itertools import groupby, islice
from random import Random
from typing import ClassVar

from ...ir.script import Source, Test
from ...model.curve_table import fingerprint
from ...model.drbg import Drbg
from ...model.ecdsa import candidates, order_bytes
from ...protocol import sealing
from ...protocol.codes import Flag, Status
from ...protocol.loading import DERIVATION_MARK, LOADED, description, description_bytes, loaded_size
from ...protocol.operation import KeyUse, Operation
from ...protocol.schema import Request
from ...protocol.sealing import MOST_CANDIDATES, SEED_SAMPLES
from ...schemes.keys.operations import KEYS_SCHEME
from ...schemes.keys.scripts import CHECK_KEY_PAIR, CHECK_RAW_KEY
from ...schemes.keys.uses import GENERAL, SIGNING
from .base import TRIAL_SLOT, SchemeReference, Trial, request_for, storing, with_data
from .key_trials import sealing_trials, slot_trials
from .state import Answer, CoreState, RefusalError, require


def is_healthy(samples: int) -> bool:
    bits = f"{samples:0{SEED_SAMPLES}b}"
    longest = max(len(list(run)) for _, run in groupby(bits))
    commonest = max(map(bits.count, "01"))
    return longest < sealing.REPETITION_CUTOFF and commonest < sealing.PROPORTION_CUTOFF


def candidates_from(generator: Drbg, order: int) -> Iterator[int]:
    return islice(candidates(generator, order), MOST_CANDIDATES)


def draw_hedge(core: CoreState) -> None:
    if core.random and core.has("sign_sealed"):
        core.hedge = core.random.generate(core.hash.digest_bytes)


class KeysReference(SchemeReference):
    scheme = KEYS_SCHEME
    guards: ClassVar = dict.fromkeys(
        (CHECK_KEY_PAIR, CHECK_RAW_KEY), ([(Test.IN_RANGE, True)], [(Test.OCCUPIED, False)])
    )
    origins: ClassVar = {"generate_key": {Source.NOISE}, "derive_key": {Source.ROOT, Source.DATA}}

    def load_key(self, r: Request) -> Answer:
        return self._store(r, GENERAL)

    def load_signing_key(self, r: Request) -> Answer:
        return self._store(r, SIGNING)

    def seal_key(self, r: Request) -> Answer:
        return self._store(r, self._use_asked_for(r))

    def clear(self, r: Request) -> Answer:
        self.core.forget()
        return 0, 0

    def erase_slot(self, r: Request) -> Answer:
        self.core.slots.pop(r.slot, None)
        return 0, 0

    def describe_slot(self, r: Request) -> Answer:
        core = self.core
        return (
            (core.slots[r.slot][1].code, core.slot_curves[r.slot])
            if r.slot in core.slots
            else (0, 0)
        )

    def probe(self, r: Request) -> Answer:
        self.core.key(r, SIGNING)
        return 0, 0

    def seed(self, r: Request) -> Answer:
        self._seeded(r)
        draw_hedge(self.core)
        return 0, 0

    def generate_key(self, r: Request) -> Answer:
        key = self._drawn_key(self._seeded(r))
        draw_hedge(self.core)
        self._draw_blinding()
        return self._kept(r._replace(k=key))

    def blind(self, operation: Operation, r: Request) -> None:
        """What a core that blinds itself does before this operation."""
        is_later = operation.rereads or (operation.reads_message and r.flags & Flag.CONTINUES)
        if is_later or operation.name == "generate_key":
            return
        self.core.message = None
        if not self.core.random:
            self.seed(Request())
        self._draw_blinding()

    def _draw_blinding(self) -> None:
        core, size = self.core, self.core.hash.digest_bytes
        if core.operations.blinds_itself and core.random:
            core.random.generate(
                2 * -(-(self.curve.raw_key_bytes or order_bytes(self.curve)) // size) * size
            )

    def derive_key(self, r: Request) -> Answer:
        core = self.core
        label, core.message = core.data(r), None
        require(0 < core.root < (1 << 8 * sealing.ROOT_BYTES) - 1, Status.BAD_KEY)
        seed = core.root.to_bytes(sealing.ROOT_BYTES) + self._name_of_curve()
        seed += bytes([self._use_asked_for(r).derivation]) + label
        return self._kept(r._replace(k=self._drawn_key(Drbg(core.hash.name, seed))))

    def example(
        self, operation: Operation, job: Request, message: bytes, rng: Random
    ) -> list[Request]:
        key, name = rng.randrange(1, self.curve.order), operation.name
        fills = storing(key, name, rng.choice(self.core.operations.sealed_uses or [GENERAL]).flags)
        if operation.script:  # A seeding takes a digest's worth of data, and a label is short.
            data = (
                message[:8] if name == "derive_key" else rng.randbytes(self.core.hash.digest_bytes)
            )
            return [with_data(fills if operation.slot.fills else request_for(name), data)]
        if operation.slot.fills:
            return [fills]
        asks = request_for(name, slot=TRIAL_SLOT * operation.slot.needs_slot)
        return [storing(key, "load_signing_key" if name == "probe" else "load_key"), asks]

    def trials(self, good: Mapping[str, Request], rng: Random) -> Iterator[Trial]:
        key = rng.randrange(1, self.curve.order)
        if self.core.operations.has_slots:
            yield from slot_trials(self.core, good, key)
        if self.core.operations.seals:
            yield from sealing_trials(self.core, key)

    def _name_of_curve(self) -> bytes:
        if self.core.number != LOADED:
            return fingerprint(self.curve).to_bytes(4)
        numbers = description_bytes(description(self.curve), loaded_size(self.curve))
        return DERIVATION_MARK + hashlib.new(self.core.hash.name, numbers).digest()

    def _use_asked_for(self, r: Request) -> KeyUse:
        *_, use = (
            u for u in self.core.operations.sealed_uses if not int(u.flags or 0) & ~int(r.flags)
        )
        return use

    def _store(self, r: Request, use: KeyUse) -> Answer:
        require(not self.core.is_occupied(r), Status.OCCUPIED)
        require(r.k if self.curve.raw_key_bytes else self.core.secret(r.k), Status.BAD_KEY)
        self.core.slots[r.slot], self.core.slot_curves[r.slot] = (r.k, use), self.core.number
        return 0, 0

    def _seeded(self, r: Request) -> Drbg:
        core = self.core
        data, core.message = core.data(r), None
        require(not core.is_occupied(r), Status.OCCUPIED)
        if core.noise is None or not is_healthy(core.noise):
            core.random = None
            raise RefusalError(Status.NO_ENTROPY)
        seed = core.noise.to_bytes(SEED_SAMPLES // 8, "little") + data
        if core.random:
            core.random.reseed(seed)
        core.random = core.random or Drbg(core.hash.name, seed)
        return core.random

    def _drawn_key(self, generator: Drbg) -> int:
        if size := self.curve.raw_key_bytes:
            strings = (generator.generate(size) for _ in range(MOST_CANDIDATES))
            keys = (int.from_bytes(string, "little") for string in strings)
        else:
            n = self.curve.order
            keys = (c + 1 for c in candidates_from(generator, n) if c <= n - 2)
        require(key := next(filter(None, keys), 0), Status.BAD_NONCE)
        return key

    def _kept(self, r: Request) -> Answer:
        """Seal a new key, unless the slot has that very key; and give its public key."""
        if self.core.use(r) != self._use_asked_for(r) or self.core.slots[r.slot][0] != r.k:
            self.seal_key(r)
        return self.core.answers["public_key"](r._replace(infinity=0))
