"""The way from a word-serial design, and the curves of its core, to their one program."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..algorithms.fields.rows import ScalarsInRows
from ..algorithms.methods.ladder import Ladder
from ..algorithms.methods.method import Methods
from ..compiler.serial.assemble import CurveSource, assemble_serial
from ..ir.functions import ScanRows
from ..ir.routine import functions_of
from ..ir.rows import RamMap, Row, row_words
from ..ir.script import Script
from ..ir.serial import Code
from ..ir.unit import Context
from ..model.curve import Curve
from ..protocol.loading import AnyCurve
from ..protocol.operation import Operation
from .design import Design
from .routines import core_routines


def serial_source(
    curve: Curve,
    design: Design,
    context: Context,
    methods: Mapping[Operation, Methods],
    script: Script,
) -> CurveSource:
    """The routines for one curve. No table suits every curve that may be loaded."""
    word, is_loaded = design.option("word"), isinstance(curve, AnyCurve)
    formulas = replace(design.formulas, scalars=ScalarsInRows(word, context.hardening))
    methods = dict.fromkeys(methods, Methods(Ladder())) if is_loaded else methods
    routines = core_routines(curve, context.operations, methods, formulas, context.hardening)
    context = replace(
        context, units=design.units, row_words=row_words(curve, word), is_loaded=is_loaded
    )
    kept = (ask.operation for ask in script.asks if ask.keeps and design.cores == 1)
    return CurveSource(context, routines, frozenset(context.operations.codes_of(kept)))


def serial_code(design: Design, sources: Mapping[int, CurveSource]) -> Code:
    every: Sequence[CurveSource] = list(sources.values())
    routines = [routine for source in every for routine in source.routines]
    kept = any(source.kept & set(r.opcodes) for source in every for r in source.routines)
    last = Row.KEPT_Y if kept else Row.BLINDING if design.harden else Row.Y2
    ram = RamMap(
        word_bits=design.option("word"),
        words=max(source.context.row_words for source in every),
        window_rows=last + 1,
        scalar_rows=max((scan.rows for scan in functions_of(routines, ScanRows)), default=1),
    )
    return assemble_serial(sources, ram)
