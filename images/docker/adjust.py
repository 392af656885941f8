"""Adjusts a container before runc starts it: it trusts the gateway, and fits a user namespace."""

import json
import os
import re
import resource
import sys
from pathlib import Path
from typing import Any

SHARED = Path("/var/qs-docker")
TRUST = "/dev/qs-trust.pem"  # /dev is a tmpfs, so a built image keeps no trace of it
# Where a bind mount means the same as in the sandbox, or is the engine's own.
KNOWN = re.compile(
    r"/(workspace|root|home/reader|tmp|(var/)?run|var/lib/engine|dev|proc|sys|usr/s?bin/\w+-\w+"
    r"|etc/(localtime|timezone))(/|$)"
)


def adjust_container(spec: dict[str, Any]) -> None:
    for mount in spec["mounts"]:
        if mount.get("type") in (
            "sysfs",
            "cgroup",
        ):  # --privileged asks for what the kernel refuses
            mount["options"] = [*(each for each in mount["options"] if each != "rw"), "ro"]
        elif mount.get("type") == "bind" and not KNOWN.match(mount["source"]):
            (SHARED / "unshared").write_text(mount["source"] + "\n", encoding="utf-8")
    source = str(SHARED / "trust.pem")
    spec["mounts"].append(
        {"destination": TRUST, "source": source, "type": "bind", "options": ["bind", "ro"]}
    )


def adjust_process(process: dict[str, Any]) -> None:
    variables = process.setdefault("env", [])
    taken = {line.partition("=")[0] for line in variables}
    names = (SHARED / "trust-variables").read_text(encoding="utf-8").split()
    variables += [f"{name}={TRUST}" for name in names if name not in taken]
    for limit in process.get("rlimits") or ():  # `--ulimit memlock=-1` gets the most there is
        most = resource.getrlimit(getattr(resource, limit["type"]))[1] % 2**64
        limit.update(soft=min(limit["soft"], most), hard=min(limit["hard"], most))


def main(arguments: list[str]) -> None:
    creating = "--bundle" in arguments
    flag = arguments.index("--bundle" if creating else "--process")
    path = Path(arguments[flag + 1], "config.json" if creating else "")
    spec = json.loads(path.read_bytes())
    if creating:
        adjust_container(spec)
        arguments.insert(flag, "--no-new-keyring")  # so that keyctl can stay forbidden
    adjust_process(spec["process"] if creating else spec)
    path.write_text(json.dumps(spec), encoding="utf-8")
    os.execv("/usr/sbin/runc", ["runc", *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])
