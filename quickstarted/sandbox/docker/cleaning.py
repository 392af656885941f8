"""Removing what the tool left in the engine."""

from __future__ import annotations

from quickstarted.sandbox.docker import services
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
from quickstarted.sandbox.docker.snapshots import REPOSITORY


def remove_kept(engine: Engine, kept: Kept) -> None:
    rows = engine.labelled(f"{services.OWNER}={kept.id}")
    remove_all(Container(engine, each, KEPT) for each in [kept.id, *(row["Id"] for row in rows)])


def clean(engine: Engine, *, images: bool) -> dict[str, int]:
    """Remove kept and stray containers, caches and outdated images; spare runs under way."""
    remove_all(idle := idle_containers(engine))
    return {
        "containers": len(idle),
        "images": _remove_images(
            engine, set() if images else {recipe_of(name).tag for name in OURS}
        ),
        "volumes": _remove_volumes(engine),
    }


def idle_containers(engine: Engine) -> list[Container]:
    rows = engine.labelled(SESSION)
    labels = {row["Id"]: row["Labels"] for row in rows}
    running = [row["Labels"] for row in rows if row["State"] == "running"]
    busy = {each[SESSION] for each in running if each[ROLE] == "relay"}  # they end with their qs
    return [
        Container(engine, id_, each[ROLE])
        for id_, each in labels.items()
        if each[SESSION] not in busy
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
