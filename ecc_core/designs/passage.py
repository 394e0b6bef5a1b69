"""What a request to a word-serial core passes through, beside its routine; and in how many cycles.

The gateware takes its walks over the rows from here, so that the cycles are known beforehand.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ..ir.rows import WINDOW_BITS, Row, window_words
from ..protocol.codes import SLOT_BITS

Spans = dict[Row, range]
"""Some words of each of these rows, counted as the window does."""

OPERAND_ROWS = {row.name.lower(): row for row in (Row.K, Row.X, Row.Y, Row.X2, Row.Y2)}
RESULT_ROWS = {"x": Row.OUT_X, "y": Row.OUT_Y, "digest": Row.OUT_DIGEST}

MEASURING_STAGES = 3
COPYING_STAGES = 2

# The cycles that are spent between the walks.
_AT_PORTS, _AT_DOOR, _AT_KEYS = 5, 12, 9


@dataclass(frozen=True)
class Passage:
    """The widths of a core's numbers, as the walks over its rows depend on them."""

    fields: Mapping[str, int]
    """The members of a request, with their widths."""
    digest_bits: int
    narrowest: int
    """The fewest bits that any curve allows an operand."""
    shortest: int
    """The bits of the shortest row that a result is written as. A hash writes none."""
    has_keys: bool
    waits_for_key: int = 0
    """The cycles in which a key store outside may replace a request's operands."""

    @property
    def words(self) -> int:
        """The words of an operand or a result."""
        return window_words(self.fields["k"])

    @property
    def operands(self) -> Spans:
        return {row: range(self.words) for name, row in OPERAND_ROWS.items() if name in self.fields}

    @property
    def incoming(self) -> Spans:
        """Everything that a caller writes."""
        spans, entropy = self.operands, window_words(self.fields.get("entropy", 0))
        spans |= (
            {Row.ENTROPY: range(self.words), Row.BLINDING: range(entropy - self.words)}
            if entropy
            else {}
        )
        return spans | _present({Row.DATA: range(window_words(self.fields.get("data", 0)))})

    @property
    def outgoing(self) -> Spans:
        """Everything that a caller reads."""
        digest = {Row.OUT_DIGEST: range(window_words(self.digest_bits))}
        return dict.fromkeys((Row.OUT_X, Row.OUT_Y), range(self.words)) | _present(digest)

    @property
    def before(self) -> Spans:
        """The operands' words that may hold too much; then the results' that may be stale."""
        measured = dict.fromkeys(self.operands, range(self.narrowest // WINDOW_BITS, self.words))
        stale = dict.fromkeys(
            (Row.OUT_X, Row.OUT_Y), range(self.shortest // WINDOW_BITS, self.words)
        )
        return _present(measured | self.outgoing | stale)

    @property
    def after(self) -> Spans:
        """The words that are zeroed after a request. The vault may have filled a whole row."""
        return {row: self.incoming[Row.K if row is Row.BLINDING else row] for row in self.incoming}

    @property
    def cycles(self) -> int:
        walks = (self.incoming, self.before, self.after, self.outgoing)
        total = sum(len(span) for spans in walks for span in spans.values())
        total += _AT_PORTS + self.waits_for_key + _AT_DOOR + MEASURING_STAGES * bool(self.before)
        return total + (2 * self.words + _AT_KEYS) * self.has_keys

    @property
    def erasing(self) -> int:
        """The cycles in which the key store goes through all its slots."""
        return ((self.words << SLOT_BITS) + 1) * self.has_keys


def _present(spans: Spans) -> Spans:
    return {row: span for row, span in spans.items() if span}
