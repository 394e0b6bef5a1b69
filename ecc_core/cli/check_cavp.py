"""`check`, for a file of NIST's older programme, CAVP."""

import random
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from ..errors import InputError
from ..files.reading import shown
from ..formats.vectors import Case, CaseType, Vectors, parse_vectors
from ..host import cavp
from ..host.device import Device
from ..model.catalogue import find_curve
from ..model.curve import Curve
from ..model.ecdsa import digest_bytes, hash_name, known_hash
from ..tools.progress import progress_bar
from . import options


def run(args: Namespace, text: str) -> int:
    hash = None if args.hash is None else hash_name(args.hash)
    vectors = parse_vectors(text, shown(args.file))
    options.include(args, cavp.OPERATION_FOR[vectors.subject])
    only = options.one_curve(args)
    failures: list[Case] = []
    checked = 0
    with ExitStack() as cleanup:
        board = (
            None if args.port is None else cleanup.enter_context(options.open_device(args, only))
        )
        selection = _Selection(shown(args.file), vectors)
        if board:
            has_choice = len(board.curves) > 1 or board.any_curve
            selection.keep_curve(only or (None if has_choice else board.curve), "not on the board")
            selection.keep_unless(board.obstacle, "not on the board")
        else:
            selection.keep_curve(only, "not asked for" if only else "not in the catalogue")
        digests = args.digest or vectors.of_digests or cavp.signs_digests(selection.cases)
        if "msg" in vectors.subject.fields:
            selection.keep_hash(hash, needed=not digests)
        if not board:
            selection.keep_unless(partial(options.obstacle, args))
        for curve, cases in selection.by_curve().items():
            if args.sample:
                cases = random.Random(args.seed).sample(cases, min(args.sample, len(cases)))
            with board.on(curve) if board else options.open_device(args, curve) as device:
                failures += _check(device, vectors.subject, cases, digests)
            checked += len(cases)
    for reason, names in selection.skipped.items():
        print(f"skipped, as {reason}: {', '.join(names)}")
    if failures and not digests and all(map(_could_be_digest, failures)):
        print("Each Msg was hashed. If it is already the digest, give --digest.")
    left_out = len(vectors.cases) - len(selection.cases)
    rest = f", {left_out} skipped" if left_out and only is None else ""
    print(f"{checked - len(failures)} passed, {len(failures)} failed{rest}")
    return 1 if failures else 0


class _Selection:
    """The cases of a file that are to be checked. No case leaves without its section being listed.

    Attributes
    ----------
    cases : each with its curve.
    skipped : for each reason, the names of the sections, as an ordered set.
    """

    def __init__(self, name: str, vectors: Vectors) -> None:
        self._name, self._vectors = name, vectors
        self.cases: list[tuple[Case, Curve]] = []
        self.skipped: dict[str, dict[str, None]] = defaultdict(dict)

    def keep_curve(self, only: Curve | None, reason: str) -> None:
        """Begin with the cases of this curve, or if it is None, of any in the catalogue."""
        if only:
            _check_form(only)
        named = {name: find_curve(name) for name in {c.curve for c in self._vectors.cases} if name}
        for case in self._vectors.cases:
            curve = only
            if case.curve and (only is None or case.curve.lower() != only.name.lower()):
                curve = named[case.curve]
                if curve is None or only not in (None, curve):
                    self.skipped[reason][case.curve] = None
                    continue
            try:
                if curve is None:
                    raise InputError("no heading names the curve; give --curve")
                _check_form(curve)
                cavp.check_fit(case, curve)
            except InputError as error:
                raise InputError(f"{self._name}, line {case.line}: {error}") from None
            self.cases.append((case, curve))
        self._require_some("a catalogue curve" if only is None else only.name)

    def keep_hash(self, only: str | None, *, needed: bool) -> None:
        """Keep the cases of this hash, or if it is None, of any that we can do without or have."""
        cases, self.cases = self.cases, []
        for case, curve in cases:
            stated = case.hash or self._vectors.hash or only
            if needed and stated is None:
                raise InputError(
                    f"{self._name}, line {case.line}: no heading names the hash, as in "
                    "[P-256,SHA-256]; give --hash, or --digest"
                )
            hash = known_hash(stated)
            if only not in (None, hash):
                self.skipped["not asked for"][f"[{case.curve},{stated}]"] = None
            elif needed and hash is None:
                self.skipped["the hash is unknown"][f"[{case.curve},{stated}]"] = None
            else:
                self.cases.append((replace(case, hash=hash), curve))
        self._require_some(only or "a hash that is known")

    def keep_unless(self, obstacle: Callable[[Curve], str], noted: str = "") -> None:
        """Keep the curves that have no obstacle. The others are ``noted``, or else theirs is."""
        for curve in self.by_curve():
            if reason := obstacle(curve):
                self.cases = [(case, other) for case, other in self.cases if other != curve]
                if not self.cases:
                    raise InputError(reason)
                self.skipped[noted or reason][curve.name] = None

    def by_curve(self) -> dict[Curve, list[Case]]:
        groups = defaultdict(list)
        for case, curve in self.cases:
            groups[curve].append(case)
        return groups

    def _require_some(self, wanted: str) -> None:
        if not self.cases:
            noun = self._vectors.subject.noun
            rest = ", ".join(name for names in self.skipped.values() for name in names)
            raise InputError(f"{self._name} has no {noun}s for {wanted}, only for {rest}")


def _check_form(curve: Curve) -> None:
    if curve.raw_key_bytes:
        raise InputError(f"CAVP's vectors are for ECDSA and ECDH, not for {curve.name}")


def _could_be_digest(case: Case) -> bool:
    return case.hash is not None and len(case.message) == digest_bytes(case.hash)


def _check(device: Device, subject: CaseType, cases: list[Case], digests: bool) -> list[Case]:
    """Report on one curve's cases, and return those that failed."""
    name = device.curve.name
    faults = cavp.faults(device, subject, cases, digests=digests)
    bar = progress_bar(name, iterable=faults, total=len(cases), unit="case", delay=0)
    wrong = [(case, fault) for case, fault in zip(cases, bar, strict=True) if fault]
    for case, fault in wrong:
        print(f"{name}: FAILED at line {case.line}: {fault}")
    summary = f"{name}: {len(cases) - len(wrong)} of {len(cases)} {subject.noun}s passed"
    if must_fail := sum(not case.numbers.get("result", 1) for case in cases):
        summary += f"; {must_fail} had to be refused"
        if wide := sum(cavp.too_wide(case, device.curve) for case in cases):
            summary += f", {wide} by the host as too wide"
    print(summary, flush=True)
    return [case for case, _ in wrong]
