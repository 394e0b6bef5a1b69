"""The stages of a word-serial core, joined."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring

from ...designs.plan import Plan
from ..vault.base import SEALING_PORTS
from ..vault.rows import RowVault
from .door import Door, door_members
from .keys import RowKeys
from .processor import SerialProcessor


class RowCore(wiring.Component):
    """A word-serial core whose numbers are written and read through its window.

    As one of several processors, it has no vault and no key store of its own. ``exact`` is as for
    its ``Door``.

    Ports
    -----
    Those of ``door_members``; and if it seals keys, the vault's ``noise`` and ``root_secret``.
    """

    def __init__(self, plan: Plan, *, exact: bool = False) -> None:
        self._plan, self._exact, self._is_whole = plan, exact, plan.design.cores == 1
        sealing = SEALING_PORTS if plan.seals and self._is_whole else {}
        super().__init__(door_members(plan) | sealing)
        self.answering, self.muted = self.response.valid, Signal(name="muted")

    def elaborate(self, platform: Any) -> Module:
        m, plan = Module(), self._plan
        m.submodules.door = door = Door(plan, exact=self._exact)
        m.submodules.processor = processor = SerialProcessor(plan)
        for name in ("request", "response", "window"):
            wiring.connect(m, wiring.flipped(getattr(self, name)), getattr(door, name))
        m.d.comb += [door.lost.eq(self.lost), processor.may_load.eq(door.loads)]
        stage, vault = door.inner, None
        if plan.hashes and self._is_whole:
            m.submodules.vault = vault = RowVault(plan)
            wiring.connect(m, stage, vault.outer)
            wiring.connect(m, vault.curve, processor.curve)
            m.d.comb += vault.upset.eq(processor.upset)
            if plan.seals:
                wiring.connect(m, wiring.flipped(self.noise), vault.noise)
                m.d.comb += vault.root_secret.eq(self.root_secret)
            stage = vault.inner
        if plan.passage.has_keys:
            m.submodules.keys = keys = RowKeys(plan)
            wiring.connect(m, stage, keys.outer)
            m.d.comb += [
                keys.upset.eq(processor.upset),
                door.has_loaded_keys.eq(keys.has_loaded_keys),
            ]
            # The keys are erased before the routine runs. This holds even if that has gone wrong.
            m.d.comb += processor.may_load.eq(door.loads & ~keys.has_loaded_keys)
            if vault:
                wiring.connect(m, vault.lending, keys.lending)
            stage = keys.inner
        wiring.connect(m, stage, processor.stage)
        return m
