"""Claims about a netlist, and how the model checker is put to them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .netlist import Net, ProofError
from .solver import Bit, BitVector, Graph, SymbolicCircuit, UndecidedError
from .subject import Subject


class Claims(NamedTuple):
    graph: Graph
    claims: dict[str, Bit]
    lemmas: Sequence[Bit] = ()
    """Facts that make the claims inductive, which is far quicker to show than by a search."""
    depth: int = 2
    """The cycles that the induction looks back."""


def proved(made: Claims) -> list[str]:
    graph, claims, lemmas, depth = made
    together = graph.all(claims.values())
    try:
        if not (
            lemmas and graph.inductive(together & graph.all(lemmas), depth)
        ) and not graph.always(together):
            broken = next(text for text, claim in claims.items() if not graph.always(claim))
            raise ProofError(f"it is not so that {broken}")
    except UndecidedError as error:
        raise UndecidedError(f"whether {'; '.join(claims)}: {error}") from None
    return list(claims)


def opened(subject: Subject, *cut: str) -> tuple[Graph, Bit, Callable[[str], BitVector]]:
    """The netlist, with these of the processor's wires and its reset left to be anything.

    What the processor does while the core's reset is held is left to a claim of its own.
    """
    nets: list[Net] = [net for path in cut for net in subject.wire(path)]
    g = Graph()
    reset = g.free()
    given = {subject.reset: reset, subject.netlist["rst"][0]: reset & g.free()}
    machine = SymbolicCircuit(g, subject.netlist, nets, given)
    return g, reset, lambda path: machine.word(subject.wire(path))


def holds_until_taken(g: Graph, valid: Bit, ready: Bit, reset: Bit, *payload: BitVector) -> Bit:
    """What is offered stays, unchanged, until it is taken."""
    return g.past(valid & ~ready & ~reset).implies(valid & g.all(map(g.stable, payload)))
