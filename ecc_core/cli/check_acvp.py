"""`check`, for one of ACVP's vector sets: against its answers, or to write the response."""

import random
import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache, partial

from ..errors import InputError, RefusedError, excerpt
from ..files.reading import STANDARD_STREAM, naming, shown
from ..formats.acvp import AcvpCase, Members, VectorSet, parse_vector_set
from ..host.acvp import KINDS, Answerer, Kind, curve_of, differences, obstacle
from ..host.device import Device
from ..model.curve import Curve
from ..model.ecdsa import hash_name, known_hash
from ..tools.progress import progress_bar
from . import options


def run(args: Namespace, text: str) -> int:
    if args.digest:
        raise InputError("--digest is for CAVP's files: ACVP's say whether a message is a digest")
    with naming(args.file):
        vectors = parse_vector_set(text)
        if not (kind := KINDS.get(vectors.kind)):
            raise InputError(f"it tests {excerpt(vectors.kind)}, and not {', '.join(KINDS)}")
        if not any("curve" in case for case in vectors.cases):
            raise InputError(
                "its tests name no curve. If it is a response or expectedResults.json, give "
                "prompt.json or internalProjection.json"
            )
    is_prompt = not any(kind.result in case for case in vectors.cases)
    if is_prompt and args.sample:
        raise InputError("a response answers every test of its groups: leave out --sample")
    if not is_prompt and args.output is not None:
        raise InputError("--output is for the response to a prompt, and this has its answers")
    options.include(args, *kind.operations)
    with ExitStack() as cleanup:
        board = None if args.port is None else options.open_device(args, options.one_curve(args))
        if board:
            cleanup.enter_context(board)
        with naming(args.file):
            session = _Session(args, kind, vectors, board)
        return session.respond() if is_prompt else session.check()


class _Session:
    """The cases that are to be run, by curve. No other is left without its group being listed."""

    def __init__(
        self, args: Namespace, kind: Kind, vectors: VectorSet, board: Device | None
    ) -> None:
        self._args, self._kind, self._vectors, self._board = args, kind, vectors, board
        self._obstacle = cache(partial(options.obstacle, args))
        self._only = options.one_curve(args)
        self._cases: dict[Curve, list[AcvpCase]] = defaultdict(list)
        self._skipped: dict[str, list[AcvpCase]] = defaultdict(list)
        for case in vectors.cases:
            curve, reason = curve_of(case), obstacle(kind, case)
            if curve and not (reason := reason or self._reason_to_skip(case, curve)):
                self._cases[curve].append(case)
            else:
                self._skipped[reason].append(case)
        if not self._cases:
            raise InputError(f"it has no test to run: {'; '.join(self._skips())}")

    def check(self) -> int:
        passed = failed = 0
        for case, answer in self._answers():
            if isinstance(answer, RefusedError):
                reason = str(answer)
            elif wrong := differences(case, answer):
                reason = f"the hardware differs in {', '.join(wrong)}"
            else:
                passed += 1
                continue
            print(f"{case.text('curve')}: FAILED at {case}: {reason}", flush=True)
            failed += 1
        print(*self._skips(), f"{passed} passed, {failed} failed{self._left_out}", sep="\n")
        return 1 if failed else 0

    def respond(self) -> int:
        answers = []
        with self._args.outputs.file(self._args.output or STANDARD_STREAM) as file:
            for case, answer in self._answers():
                if isinstance(answer, RefusedError):
                    raise RefusedError(f"{case}: {answer}")
                shared = {name: answer.pop(name) for name in self._kind.shared}
                answers.append((case, shared, answer))
            file.write(self._vectors.response(answers))
        print(*self._skips(), f"{len(answers)} answered{self._left_out}", sep="\n", file=sys.stderr)
        return 0

    def _answers(self) -> Iterator[tuple[AcvpCase, Members | RefusedError]]:
        args = self._args
        for curve, cases in self._cases.items():
            if args.sample:
                cases = random.Random(args.seed).sample(cases, min(args.sample, len(cases)))
            with ExitStack() as cleanup:
                device = self._board.on(curve) if self._board else options.open_device(args, curve)
                answerer = Answerer(cleanup.enter_context(device))
                for case in progress_bar(curve.name, iterable=cases, unit="case", delay=0):
                    try:
                        yield case, self._kind.answer(answerer, case)
                    except RefusedError as refusal:
                        yield case, refusal
                    except InputError as error:
                        raise InputError(f"{shown(args.file)}, {case}: {error}") from None

    def _reason_to_skip(self, case: AcvpCase, curve: Curve) -> str:
        args, board = self._args, self._board
        other_hash = args.hash and known_hash(case.get("hashAlg")) != hash_name(args.hash)
        if other_hash or self._only not in (None, curve):
            return "not asked for"
        if board:
            return "not on the board" if board.obstacle(curve) else ""
        return self._obstacle(curve)

    def _skips(self) -> Iterator[str]:
        for reason, cases in self._skipped.items():
            groups = defaultdict(set)
            for case in cases:
                groups[case.text("curve")].add(case.group["tgId"])
            names = (f"{c} (tgId {', '.join(map(str, sorted(n)))})" for c, n in groups.items())
            yield f"skipped, as {reason}: {', '.join(names)}"

    @property
    def _left_out(self) -> str:
        count = sum(map(len, self._skipped.values()))
        return f", {count} skipped" if count else ""
