"""The walls round every container that runs a task's code."""

from __future__ import annotations

from typing import Any

from quickstarted.sandbox.docker.images import Image
from quickstarted.sandbox.egress.relay import sysctls
from quickstarted.sandbox.options import SandboxOptions

# apt, tar and sudo change owners and users; KILL lets a timeout reach what they started.
CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID", "KILL"]
MAX_PROCESSES = 2048
_CPU_PERIOD = 100_000


def host_config(options: SandboxOptions, image: Image, namespace: str | None) -> dict[str, Any]:
    """`namespace` is the container whose loopback it shares; with None it gets one of its own."""
    return {
        "network_mode": f"container:{namespace}" if namespace else "none",
        "sysctls": None if namespace else sysctls(),
        "cap_add": CAPABILITIES,
        # An image's own user may need its sudo, which this would switch off.
        "security_opt": ["no-new-privileges"] if image.runs_as_root else None,
        "mem_limit": options.memory_bytes,
        "memswap_limit": options.memory_bytes,
        "cpu_period": _CPU_PERIOD,
        "cpu_quota": int(options.cpus * _CPU_PERIOD),
        "pids_limit": MAX_PROCESSES,
        "shm_size": "512m",
        "runtime": options.runtime,
    }
