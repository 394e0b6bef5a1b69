"""The same multiplication in software, for scale."""

import platform
import re
from contextlib import suppress
from pathlib import Path

from ..errors import ToolError
from ..tools.external import require_tool, run_tool


def openssl_microseconds() -> tuple[float, str]:
    """The time of an ECDH on B-163, which is one multiplication; and what it was measured with."""
    openssl = require_tool("openssl", "install it")
    output = run_tool([openssl, "speed", "-mr", "-seconds", "2", "ecdhb163"])
    if not (rate := re.search(r"^\+F5:\d+:163:([\d.]+)", output, re.M)):
        raise ToolError("openssl did not time B-163: it may be built without binary curves")
    cpu = platform.machine()
    with suppress(OSError, IndexError):
        cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    version = " ".join(run_tool([openssl, "version"]).split()[:2])
    return 1e6 / float(rate[1]), f"{version}, `openssl speed ecdhb163`, on one core of this {cpu}"
