"""The registers that say what a core is."""

from amaranth.lib import data

from ...designs.plan import Plan
from ...model.curve_table import fingerprint
from ...protocol.loading import whole_size
from ...protocol.sealing import hash_for
from . import register_map as rm


def identification(plan: Plan) -> dict[rm.Register, int]:
    """What each of those that the core has reads as. Each word of ``CURVE_TABLE`` counts as one."""
    first = _of_curve(plan.per_curve[0])
    words = {rm.ID: rm.IDENTIFICATION}
    words |= {each: first[each.name] for each in (rm.CONFIG, rm.OPERATIONS, rm.CURVE)}
    words |= {each: first[each.name] for each in (rm.MORE_OPERATIONS, rm.HASH) if first[each.name]}
    if not plan.has_several_curves:
        return words
    counts = {"named": len(plan.named_curves), "loaded_bits": whole_size(plan.design.any_curve)}
    words[rm.CURVES] = data.Const.as_bits(rm.CURVES.layout.const(counts))
    for each in plan.per_curve:
        entry, start = _of_curve(each), rm.CURVE_TABLE.address + 4 * rm.ENTRY_WORDS * each.number
        for i, name in enumerate(rm.CURVE_ENTRY):
            meaning = f"`{name.upper()}` for curve {each.number}"
            word = rm.Register(f"curve_{each.number}_{name}", start + 4 * i, "read", meaning)
            words[word] = entry[name] if "operations" in name or not each.is_loaded else 0
    return words


def _of_curve(plan: Plan) -> dict[str, int]:
    curve = plan.curve
    config = {"field_bits": curve.field.m, "order_bits": curve.order.bit_length()}
    config |= {"binary": curve.field.kind == "binary", "normal_basis": bool(plan.basis)}
    config["entropy_words"] = plan.request_fields.get("entropy", 0) // 32
    more, operations = divmod(sum(1 << code for code in plan.operations.by_code), 1 << 32)
    return {
        "curve": fingerprint(curve),
        "config": data.Const.as_bits(rm.CONFIG.layout.const(config)),
        "operations": operations | bool(more) << rm.OPERATIONS.fields["more"].offset,
        "more_operations": more,
        "hash": hash_for(curve).digest_bytes * plan.hashes,
        "form": rm.FORMS.index(curve.form),
    }
