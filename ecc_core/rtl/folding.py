"""The adders of a ``Fold``."""

from amaranth import Module, Signal, Value

from .adder_tree import Addend, add_up
from .fold import Fold


def folded(
    m: Module, fold: Fold, total: Value, limb_bits: int, target: str, constant: int = 0
) -> Value:
    """A signed word that is congruent to the total plus a positive constant, at the fold's latency.

    The last round has a constant among its addends anyway, so this one costs no adder.
    """
    for i, each in enumerate(fold.rounds):
        word = Signal(each.input_bits, name=f"unfolded_{i}")
        m.d.comb += word.eq(total)
        terms = []
        for piece in each.pieces:
            bits = word[piece.bits.start : piece.bits.stop]
            bits = bits.as_signed() if piece.bits.stop == len(word) else bits
            terms.append(Addend(bits, piece.span.start, piece.sign))
        added = constant if each is fold.rounds[-1] else 0
        width = each.bounds._replace(high=each.bounds.high + added).bits
        latency = each.latency(limb_bits)
        total = add_up(m, f"fold_{i}", terms, width, latency, limb_bits, target, added)
    return total
