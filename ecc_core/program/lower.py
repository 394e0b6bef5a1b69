"""Turn a traced routine into operations for a machine's units.

Additions and selections cost no operation where they can be avoided: they fold into the addend
of a multiplication, or into the multiplexer in front of a unit.
"""

from collections import Counter
from functools import cache

from .machine import Action, Function, Machine
from .operations import ZERO, Carried, Constant, Listing, Loop, Operand, Operation, Sum, just
from .trace import Kind, Node, Repeat, Routine

_ADD = Function(Action.SQUARE, 0)


def lower(routine: Routine, machine: Machine) -> Listing:
    return _Lowering(routine, machine).listing


class _Lowering:
    def __init__(self, routine: Routine, machine: Machine) -> None:
        self._routine, self._machine = routine, machine
        self._loops: dict[Repeat, Loop] = {}
        self._forms: dict[Node, Operand] = {}
        self._flags: dict[Node, Operation] = {}
        self._known: dict[tuple[object, ...], Operation] = {}
        self._uses: Counter[Node] = Counter()
        self._depths: dict[Node, int] = {}
        self.listing = Listing([], [])

        roots = [*routine.outputs.values(), *(verdict.flag for verdict in routine.verdicts)]
        for root in roots:
            self._survey(root)
        operands = {name: self._form(node) for name, node in routine.outputs.items()}
        flags = tuple(self._flag(verdict.flag) for verdict in routine.verdicts)
        self._emit(roots[0], Function(Action.RESPOND), operands, after=flags)

    def _survey(self, node: Node) -> int:
        """Count each node's uses, and return the longest chain of operations that leads to it."""
        self._uses[node] += 1
        if node not in self._depths:
            self._depths[node] = 0
            if node.kind is Kind.CARRIED and node.loop:
                self._survey(node.loop.initial[node.number])
                self._survey(node.loop.updated[node.number])
            else:
                own = node.kind in (Kind.MULTIPLY, Kind.SQUARE)
                self._depths[node] = own + max(map(self._survey, node.arguments), default=0)
        return self._depths[node]

    def _form(self, node: Node) -> Operand:
        """The node's value as an operand of any width."""
        if node not in self._forms:
            self._forms[node] = self._translate(node)
        return self._forms[node]

    def _translate(self, node: Node) -> Operand:
        match node.kind, node.arguments:
            case Kind.CONSTANT, _:
                return just(Constant(node.number)) if node.number else ZERO
            case Kind.INPUT, _:
                load = Function(Action.LOAD, self._routine.inputs.index(node.name))
                return just(self._emit(node, load, {}))
            case Kind.MULTIPLY, (a, b):
                return self._multiply(node, self._form(a), self._form(b), ZERO)
            case Kind.SQUARE, (a,):
                return self._square(node, self._form(a), node.number)
            case Kind.ADD, (a, b):
                return self._add(node, a, b)
            case Kind.SELECT, (flag, *choices):
                cases = tuple(self._plain(node, self._form(choice)) for choice in choices)
                return Operand(cases, self._flag(flag))
            case Kind.FINAL, (updated,) if updated.loop:
                state = self._loop(updated.loop).state
                return just(state[updated.loop.updated.index(updated)].updated)
            case Kind.CARRIED, _ if node.loop:
                return just(self._loop(node.loop).state[node.number])
        raise TypeError(f"{node.kind} is not a field element")

    def _flag(self, node: Node) -> Operation:
        if node not in self._flags:
            if node.kind is Kind.IS_ZERO:
                operand = self._form(node.arguments[0])
                self._flags[node] = self._emit(node, Function(Action.TEST), {"a": operand})
            else:
                for earlier in node.arguments:
                    if earlier.loop:
                        self._loop(earlier.loop)
                after = tuple(map(self._flag, node.arguments))
                self._flags[node] = self._emit(node, Function(Action.SWAP), {}, after=after)
        return self._flags[node]

    def _loop(self, repeat: Repeat) -> Loop:
        if repeat not in self._loops:
            initial = [self._single(node, self._form(node)).cases[0] for node in repeat.initial]
            loop = self._loops[repeat] = Loop(repeat.count, state=[Carried(s) for s in initial])
            self.listing.loops.append(loop)
            for variable, node in zip(loop.state, repeat.updated, strict=True):
                (updated,) = self._single(node, self._form(node)).cases[0]
                assert isinstance(updated, Operation)
                variable.updated = updated
        return self._loops[repeat]

    def _add(self, node: Node, a: Node, b: Node) -> Operand:
        products = [n for n in (b, a) if n.kind is Kind.MULTIPLY and self._uses[n] == 1]
        if len(products) == 2 and node.loop and self._machine.units_for(_ADD, looping=True):
            operand = Operand((self._form(a).cases[0] + self._form(b).cases[0],))
            return just(self._emit(node, _ADD, {"a": operand}))
        if products and self._machine.accumulates:
            product = max(products, key=self._depths.__getitem__)
            left, right = map(self._form, product.arguments)
            return self._multiply(node, left, right, self._form(a if product is b else b))
        p, q = self._form(a), self._form(b)
        if p.flag and q.flag and p.flag is not q.flag:
            q = self._single(node, q)
        flag = p.flag or q.flag
        cases = (p.cases[0] + q.cases[0], p.cases[-1] + q.cases[-1])
        return Operand(cases if flag else cases[:1], flag)

    def _multiply(self, node: Node, a: Operand, b: Operand, c: Operand) -> Operand:
        return just(self._emit(node, Function(Action.MULTIPLY), {"a": a, "b": b, "c": c}))

    def _square(self, node: Node, operand: Operand, times: int) -> Operand:
        for step in _fewest_steps(times, frozenset(self._machine.modes(Action.SQUARE))):
            operand = just(self._emit(node, Function(Action.SQUARE, step), {"a": operand}))
        return operand

    def _plain(self, node: Node, operand: Operand) -> Sum:
        """The operand as a sum with no flag."""
        return (self._single(node, operand) if operand.flag else operand).cases[0]

    def _single(self, node: Node, operand: Operand) -> Operand:
        """The operand as at most one term with no flag."""
        if operand.flag is None and operand.width <= 1:
            return operand
        first = 1 if self._machine.accumulates else 2
        head = Operand(tuple(case[:first] for case in operand.cases), operand.flag)
        tail = Operand(tuple(case[first:] for case in operand.cases), operand.flag)
        if self._machine.accumulates:  # A multiplication by one does the adding.
            return self._multiply(node, just(Constant(1)), head, tail if tail.width else ZERO)
        total = self._emit(node, _ADD, {"a": head})
        if not tail.width:
            return just(total)
        return self._single(node, Operand(tuple((total, *case) for case in tail.cases), tail.flag))

    def _emit(
        self,
        node: Node,
        function: Function,
        operands: dict[str, Operand],
        after: tuple[Operation, ...] = (),
    ) -> Operation:
        loop = self._loop(node.loop) if node.loop else None
        for port in self._machine.units_for(function, looping=bool(loop))[0].ports:
            # Only a loop's schedule is searched hard enough to count on catching a bypass.
            room = port.terms if loop else min(port.terms, len(port.reads))
            if operands[port.name].width > room:
                operands = {**operands, port.name: self._single(node, operands[port.name])}
        key = (function, tuple(operands.items()), after, loop)
        if key not in self._known:
            self._known[key] = Operation(function, operands, node.phase, loop, after)
            (loop.body if loop else self.listing.operations).append(self._known[key])
        return self._known[key]


@cache
def _fewest_steps(total: int, sizes: frozenset[int]) -> tuple[int, ...]:
    """The shortest list of sizes that adds up to total, sorted so that runs of it compress."""
    best: dict[int, tuple[int, ...]] = {0: ()}
    for n in range(1, total + 1):
        options = [(*best[n - size], size) for size in sorted(sizes) if size and n - size in best]
        if options:
            best[n] = min(options, key=len)
    return tuple(sorted(best[total]))
