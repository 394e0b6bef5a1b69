"""A directed trial of each thing that the registers refuse."""

from collections.abc import Callable, Iterator

from ..gateware.bus import register_map as rm
from ..protocol.codes import OPCODE_BITS, Status
from ..protocol.schema import Request
from .netlist import ProofError
from .transport import BusError, Master

_TICKET = 0x1234_5678


def try_registers(master: Master) -> Iterator[str]:
    """Run the trials on a core that is idle. The last ones reset it."""
    for trial in (_map, _busy, _stray_bits, _too_wide, _lacking, _ticket, _resets):
        yield from trial(master)


def _map(master: Master) -> Iterator[str]:
    """Read every address once a result is dismissed, and write each that must not be written."""
    plan = master.plan
    widths = plan.request_fields | dict.fromkeys(("out_x", "out_y"), plan.operand_bits)
    widths |= {"out_digest": plan.digest_bits, "hash": 32 * plan.hashes}
    widths["more_operations"] = 32 * any(code >> OPCODE_BITS for code in plan.operations.by_code)
    widths |= {"curves": 32 * plan.has_several_curves, "handle": widths.get("handle", 0)}
    widths["curve"] = 32  # the register, and not the request's member
    access = {
        register.address + i // 8: register.access
        for register in rm.REGISTERS
        for i in range(0, widths.get(register.name, 32 * (register.words == 1)), 32)
    }
    for each in plan.per_curve if plan.has_several_curves else ():
        entry = rm.CURVE_TABLE.address + 4 * rm.ENTRY_WORDS * each.number
        access |= {entry + 4 * i: "read" for i in range(len(rm.CURVE_ENTRY))}
    master.run(_job(master))
    master.dismiss()
    master.put_operands(_job(master))
    for address in range(0, 1 << rm.ADDRESS_BITS, 4):
        allowed = access.get(address, "")
        _require(_is_error(master.read, address) != ("read" in allowed), f"a read of {address:#x}")
        if rm.RESULTS[0].address <= address < rm.CURVE_TABLE.address and allowed == "read":
            _require(master.read(address) == 0, "a result that has been dismissed")
        if "write" not in allowed:
            _require(_is_error(master.write, address, 0), f"a write to {address:#x}")
    yield "every address outside the register map is an error, and a dismissed result is gone"


def _busy(master: Master) -> Iterator[str]:
    job, (k, x, *_) = _job(master), rm.OPERANDS
    right = master.run(job)
    for address, value in ((k.address, 1), (rm.TICKET.address, 1), (rm.COMMAND.address, 1)):
        master.write(rm.TICKET.address, _TICKET)
        master.put_operands(job)
        master.command(job)
        master.bench.run(8)  # By then the core has taken the operands, and they are zeroed.
        _require(_is_error(master.write, address, value), f"a write to {address:#x} while busy")
        _require(master.response() == right, "a result after a write while busy")
        _require(master.read(rm.TICKET.address) == _TICKET, "the ticket after a write while busy")
        if address == k.address:  # Neither that write nor the last command may have left a k.
            master.put_operands(job, (x, rm.OPERANDS[2]))
            master.command(job)
            _require(master.code() == Status.INFINITY, "an operand that was not written")
    yield "a write to a busy core is an error and changes nothing; a command zeroes its operands"


def _stray_bits(master: Master) -> Iterator[str]:
    master.dismiss()
    _require(_is_error(master.write, rm.COMMAND.address, 1 << 19), "a command with a stray bit")
    status = rm.STATUS.layout.from_bits(master.read(rm.STATUS.address))
    _require(not (status.busy or status.done), "a command with a stray bit")
    yield "a command with a bit outside its fields is an error"


def _too_wide(master: Master) -> Iterator[str]:
    job, widths = _job(master), master.plan.request_fields
    names = [r.name for r in rm.OPERANDS if widths.get(r.name, 0) % 32]
    for name in names:
        master.put_operands(job._replace(**{name: getattr(job, name) | 1 << widths[name]}))
        master.command(job)
        _require(master.code() == rm.TOO_WIDE, f"an operand {name} that is too wide")
    if names:
        yield "a number that is too wide is refused, and not cut"


def _lacking(master: Master) -> Iterator[str]:
    lacking = {"slot": 1, "op": 1}
    for name in lacking.keys() - master.plan.request_fields.keys():
        job = _job(master)._replace(**{name: lacking[name]})
        _require(master.run(job).status is Status.UNSUPPORTED, f"a command's {name}")
    if lacking.keys() - master.plan.request_fields.keys():
        yield "a command for what the core lacks is refused"


def _ticket(master: Master) -> Iterator[str]:
    def shows(ticket: int, when: str) -> None:
        _require(master.read(rm.TICKET.address) == ticket, f"the ticket {when}")

    for ends_it in (lambda: master.run(_job(master)), master.reset):
        master.write(rm.TICKET.address, _TICKET)
        master.run(_job(master))
        master.write(rm.TICKET.address, _TICKET + 1)
        shows(0, "before its command")
        master.run(_job(master))
        shows(_TICKET + 1, "after its command")
        ends_it()
        master.await_wipe()
        shows(0, "after another command or a reset")
    yield "a ticket shows only for its own command, and not after a reset"


def _resets(master: Master) -> Iterator[str]:
    """Each operand is in turn the one that a reset takes."""
    plan, job = master.plan, _job(master)
    jobs = {"k": job, "x": job}
    for code, operation in plan.operations.by_code.items():
        jobs |= {"x2": Request(op=code)} if "x2" in operation.operands else {}
        jobs |= {"data": Request(op=code, length=1)} if "digest" in operation.results else {}
    for name, request in jobs.items():
        master.put_operands(request)
        master.reset()
        master.await_wipe()
        master.put_operands(request, (r for r in rm.OPERANDS if r.name != name))
        master.command(request)
        _require(master.code() == Status.FAULT, f"a command whose {name} a reset has taken")
    master.reset()
    if _is_error(master.write, rm.OPERANDS[2].address, 1):  # The core is still wiping its RAM.
        master.await_wipe()
        _require(master.run(job).status is Status.FAULT, "a command that has lost a write")
    yield "a command is refused if a reset has taken one of its operands"


def _job(master: Master) -> Request:
    plan = master.plan
    return plan.at_ports(Request(1, *plan.curve.generator))


def _is_error(transfer: Callable[..., object], *arguments: int) -> bool:
    try:
        transfer(*arguments)
    except BusError:
        return True
    return False


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ProofError(f"the bus mishandles {what}")
