"""Removing what qs left in the engine."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any

from quickstarted.sandbox.docker import locks
from quickstarted.sandbox.docker.engine import (
    ROLE,
    SESSION,
    Container,
    Engine,
    engine_call,
    remove_all,
)
from quickstarted.sandbox.docker.kept import KEPT, Kept
from quickstarted.sandbox.docker.recipes import OURS, TOOLS, recipe_of
from quickstarted.sandbox.docker.services import OWNER
from quickstarted.sandbox.docker.snapshots import REPOSITORY

Row = Mapping[str, Any]  # a container, as the engine lists it

_STALE_SECONDS = 3600


def leftovers(rows: Sequence[Row], alive: Mapping[str, bool], now: float) -> list[Row]:
    """The containers of dead invocations, without kept sandboxes and their services.

    `alive` covers this user's sessions on this machine. Anyone else's counts as dead only once
    nothing of it runs and it has made nothing for an hour.
    """
    kept = {r["Id"] for r in rows if r["Labels"][ROLE] == KEPT and r["State"] != "created"}
    loose = [r for r in rows if r["Id"] not in kept and r["Labels"].get(OWNER) not in kept]
    active = {
        row["Labels"][SESSION]
        for row in loose
        if row["State"] in ("running", "paused") or now - row["Created"] < _STALE_SECONDS
    }
    return [
        row
        for row in loose
        if row["Labels"][ROLE] != "setup"  # a user's own container, from one of our images
        and not alive.get(session := row["Labels"][SESSION], session in active)
    ]


def remove_leftovers(engine: Engine) -> None:
    """Remove the containers and the temporary images of invocations that are over."""
    alive = locks.known_sessions()
    _remove(engine, leftovers(engine.labelled(SESSION), alive, time.time()))
    dead = {session for session, lives in alive.items() if not lives}
    if not all(map(locks.ended_in_order, dead)):
        with engine_call("list images"):
            stored = engine.api.images(REPOSITORY)
        for tag in (tag for image in stored for tag in image["RepoTags"] or ()):
            if tag.rpartition("-")[2] in dead:
                with engine_call("remove a finished setup", ignore=(404, 409)):
                    engine.api.remove_image(tag, force=True)
    for session in dead:
        locks.forget(session)


def _remove(engine: Engine, rows: Sequence[Row]) -> None:
    remove_all(Container(engine, row["Id"], row["Labels"][ROLE]) for row in rows)


def remove_kept(engine: Engine, kept: Kept) -> None:
    _remove(engine, engine.labelled(f"{OWNER}={kept.id}"))
    Container(engine, kept.id, KEPT).remove()


def clean(engine: Engine, *, images: bool) -> dict[str, int]:
    """Remove kept and stray containers, caches and outdated images; spare runs under way."""
    remove_all(idle := idle_containers(engine))
    spared = set() if images else {recipe_of(name).tag for name in OURS}
    under_way = any(locks.known_sessions().values())  # it may need any image for its next attempt
    return {
        "containers": len(idle),
        "images": 0 if under_way else _remove_images(engine, spared),
        "volumes": _remove_volumes(engine),
    }


def idle_containers(engine: Engine) -> list[Container]:
    rows = engine.labelled(SESSION)
    running = [row["Labels"] for row in rows if row["State"] == "running"]
    busy = {each[SESSION] for each in running if each[ROLE] == "relay"}  # they end with their qs
    busy |= {session for session, lives in locks.known_sessions().items() if lives}
    return [
        Container(engine, row["Id"], row["Labels"][ROLE])
        for row in rows
        if row["Labels"][SESSION] not in busy
    ]


def _remove_images(engine: Engine, spared: set[str]) -> int:
    with engine_call("list images"):
        stored = engine.api.images(filters={"label": ROLE})
    removed = 0
    for image in sorted(stored, key=lambda image: -image["Created"]):
        tags = [tag for tag in image["RepoTags"] or () if tag != "<none>:<none>"]
        # A user's image that is built on ours has our label too, but not our name.
        names = [tag for tag in tags if tag.partition(":")[0] in (*OURS, TOOLS, REPOSITORY)]
        for name in set(names if tags else [image["Id"]]) - spared:
            with engine_call("remove an image", ignore=(404, 409)):
                engine.api.remove_image(name)
                removed += 1
    return removed


def _remove_volumes(engine: Engine) -> int:
    with engine_call("list volumes"):
        volumes = engine.api.volumes(filters={"label": ROLE})["Volumes"] or []
    removed = 0
    for volume in volumes:
        with engine_call("remove the package cache", ignore=(404, 409)):
            engine.api.remove_volume(volume["Name"])
            removed += 1
    return removed
