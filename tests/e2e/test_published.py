"""Our images come ready from a registry, if they are the right ones, and are built if not."""

import threading

import pytest

from quickstarted.errors import UsageError
from quickstarted.sandbox.docker import building, images, published, recipes
from quickstarted.sandbox.docker.backend import DockerBackend
from quickstarted.sandbox.docker.engine import Engine
from quickstarted.sandbox.docker.images import GATEWAY, PYTHON, Images
from quickstarted.sandbox.docker.recipes import LABEL, recipe_of
from quickstarted.sandbox.options import SandboxOptions
from quickstarted.task.loading import load_task
from tests.support import registry


class Built(Exception):
    """Raised in the place of a build."""


@pytest.fixture
def engine():
    return Engine()


@pytest.fixture
def recipe(engine, monkeypatch, tmp_path):
    """The gateway's, on another base, which gives it a tag that the engine does not have."""

    def build(*_):
        raise Built

    monkeypatch.setenv(recipes.BASE_VARIABLE, Images(engine, print).resolve(PYTHON).id)
    monkeypatch.delenv(published.VARIABLE, raising=False)
    monkeypatch.setattr(published, "RELEASED", tmp_path / "released.txt")
    monkeypatch.setattr(images, "LOCAL_BASE", "quickstarted-test:no-base")
    monkeypatch.setattr(building, "build", build)
    yield (made := recipe_of(GATEWAY))
    if engine.api.images(made.tag):
        engine.api.remove_image(made.tag)


@pytest.fixture
def server():
    with registry.on_loopback() as running:
        yield running


def publish(server, recipe, mark="", **fields):
    """Serve an image under the recipe's tag, and return its digest."""
    fields = {"Labels": {LABEL: recipe.tag}, "Env": [f"MARK={mark}"]} | fields
    name, tag = f"team/{recipe.tag}".split(":")
    server.routes |= registry.image_routes(name, [registry.tiny_layer()], tag, **fields)
    return server.routes[f"/v2/{name}/manifests/{tag}"].headers["Docker-Content-Digest"]


def test_an_image_is_pulled_once_and_keeps_only_our_name(engine, recipe, server, monkeypatch):
    publish(server, recipe)
    monkeypatch.setenv(published.VARIABLE, f" {server.address}/team/ ")
    image = Images(engine, print).resolve(GATEWAY)
    about = engine.api.inspect_image(image.id)
    assert (image.recipe, about["RepoTags"]) == (recipe.tag, [recipe.tag])
    server.requests.clear()
    assert Images(engine, print).resolve(GATEWAY) == image
    assert not server.requests


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (None, "could not pull"),
        ({"Labels": None}, "not built from the sources"),
        ({"Labels": {LABEL: f"{GATEWAY}:0123456789ab"}}, "not built from the sources"),
        ({"architecture": "s390x"}, "s390x"),
    ],
)
def test_an_image_that_does_not_fit_is_dropped_and_built_instead(
    engine, recipe, server, monkeypatch, fields, cause
):
    if fields:
        publish(server, recipe, **fields)
    monkeypatch.setenv(published.VARIABLE, f"{server.address}/team")
    said = []
    with pytest.raises(Built):
        Images(engine, said.append).resolve(GATEWAY)
    assert cause in said[-1]
    assert not engine.api.images(f"{server.address}/team/{GATEWAY}")


def test_a_release_is_pulled_by_its_digest_whatever_the_tag_holds(engine, recipe, server):
    digest = publish(server, recipe, "released")
    publish(server, recipe, "replaced")
    lines = [f"{GATEWAY}:0123456789ab@sha256:{'0' * 64}", f"{recipe.tag}@{digest}"]
    published.RELEASED.write_text("".join(f"{server.address}/team/{line}\n" for line in lines))
    image = Images(engine, print).resolve(GATEWAY)
    assert image.env["MARK"] == "released"
    assert not engine.api.inspect_image(image.id)["RepoDigests"]


def test_a_release_is_passed_over_on_request_and_for_a_base_of_your_own(recipe, monkeypatch):
    published.RELEASED.write_text(f"images.test/{recipe.tag}@sha256:1\n")
    assert published.name_of(recipe, has_own_base=False) == f"images.test/{GATEWAY}@sha256:1"
    assert published.name_of(recipe, has_own_base=True) is None
    monkeypatch.setenv(published.VARIABLE, "none")
    assert published.name_of(recipe, has_own_base=False) is None
    monkeypatch.setenv(published.VARIABLE, "images.test")
    assert published.name_of(recipe_of(PYTHON, ["go"]), has_own_base=False) is None


@pytest.mark.parametrize("value", ["team", "team/tools", "https://images.test", "images.test/Team"])
def test_a_registry_needs_a_host_and_a_valid_path(recipe, monkeypatch, value):
    monkeypatch.setenv(published.VARIABLE, value)
    with pytest.raises(UsageError, match=published.VARIABLE):
        published.name_of(recipe, has_own_base=False)


def test_only_the_caller_can_name_a_registry(project, recipe, server):
    project.task(replay=["true"], env={published.VARIABLE: server.address})
    env = {recipes.BASE_VARIABLE: f"{server.address}/no-base"}  # so that nothing is built
    assert project.run(env=env).status == 2
    assert not any("quickstarted" in request.target for request in server.requests)
    assert project.run(env=env | {published.VARIABLE: server.address}).status == 2
    assert any("quickstarted" in request.target for request in server.requests)


def test_the_sandbox_and_the_gateway_are_built_side_by_side(project, recipe, monkeypatch):
    both = threading.Barrier(2, timeout=30)

    def build(*_):
        both.wait()
        raise Built

    monkeypatch.setattr(building, "build", build)
    with DockerBackend(SandboxOptions(), print) as backend, pytest.raises(Built):
        backend.image(load_task(project.task(replay=["true"])))
