"""The restrictions and limits of every container that runs a task's code."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from quickstarted.sandbox.docker.images import Image
from quickstarted.sandbox.egress.relay import sysctls
from quickstarted.sandbox.options import SandboxOptions

# Each with its bit in /proc. apt, tar and sudo change owners and users, and KILL lets a timeout
# reach what they started. Redis's image needs SETPCAP to give up the others, and a program that is
# marked with NET_BIND_SERVICE, as Caddy is, does not start without it.
CAPABILITIES = {
    "CHOWN": 0,
    "DAC_OVERRIDE": 1,
    "FOWNER": 3,
    "KILL": 5,
    "SETGID": 6,
    "SETUID": 7,
    "SETPCAP": 8,
    "NET_BIND_SERVICE": 10,
}
# More of Docker's defaults, for the entrypoints of official images such as Vault and Elasticsearch.
SERVICE_CAPABILITIES = [*CAPABILITIES, "SETFCAP", "SYS_CHROOT"]
MAX_PROCESSES = 2048
_CPU_PERIOD = 100_000

# Prints the limits that the kernel has for a container, under cgroup v2 or v1.
READ_LIMITS = """\
for __qs_path in memory.max memory/memory.limit_in_bytes cpu.max cpu/cpu.cfs_quota_us \\
    pids.max pids/pids.max; do
    read -r __qs_line <"/sys/fs/cgroup/$__qs_path" && __qs_row "${__qs_path%%[./]*} $__qs_line"
done"""


def host_config(options: SandboxOptions, image: Image, namespace: str | None) -> dict[str, Any]:
    """`namespace` is the container whose loopback it shares; with None it gets one of its own."""
    limits = {
        "mem_limit": options.memory_bytes,
        "memswap_limit": options.memory_bytes,
        "cpu_period": _CPU_PERIOD,
        "cpu_quota": int(options.cpus * _CPU_PERIOD),
        "pids_limit": MAX_PROCESSES,
    }
    return {
        "network_mode": f"container:{namespace}" if namespace else "none",
        "sysctls": None if namespace else sysctls(),
        "cap_add": list(CAPABILITIES),
        # An image's own user may need its sudo, which this would switch off.
        "security_opt": ["no-new-privileges"] if image.runs_as_root else None,
        "shm_size": "512m",
        "runtime": options.runtime,
        **(limits if options.limits else {}),
    }


def unconfirmed_limits(options: SandboxOptions, rows: list[str]) -> set[str]:
    """The limits that the output of READ_LIMITS does not show to be in force."""
    most = {
        "memory": options.memory_bytes,
        "cpu": options.cpus * _CPU_PERIOD,
        "pids": MAX_PROCESSES,
    }
    seen = (row.split() for row in rows)
    return most.keys() - {
        name
        for name, *value in seen
        if value and value[0].isdigit() and int(value[0]) <= most[name]
    }


def limits_problem(
    options: SandboxOptions, unconfirmed: set[str], engine: Mapping[str, Any]
) -> str | None:
    """What to say if `docker info` does not vouch for those limits either.

    An engine accepts a limit that it cannot enforce. Its own word is not asked first, because that
    is slow; the sandbox's is not the last, because gVisor shows it no real cgroups.
    """
    limits = [
        ("memory", "MemoryLimit", f"memory (--memory {options.memory})"),
        ("pids", "PidsLimit", "processes"),
    ]
    if options.cpus < engine.get("NCPU", 1024):
        limits.append(("cpu", "CpuCfsQuota", f"CPUs (--cpus {options.cpus:g})"))
    has_cgroups = engine.get("CgroupDriver") != "none"
    missing = [
        words
        for name, flag, words in limits
        if name in unconfirmed and not (has_cgroups and engine.get(flag))
    ]
    if not missing:
        return None
    return (
        f"This Docker engine cannot limit a sandbox's {' or '.join(missing)}. A rootless engine "
        "needs cgroup v2, with those controllers delegated to your user by systemd. To run "
        "without limits, add --no-limits."
    )
