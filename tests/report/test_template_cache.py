"""Compiled templates are kept between runs, and a cache that is broken costs only time."""

import jinja2
import pytest

from quickstarted.report import template_cache


@pytest.fixture
def render(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def render(source, *, autoescape=True):
        (settings := tmp_path / "settings.py").write_text(str(autoescape), encoding="utf-8")
        environment = jinja2.Environment(
            loader=jinja2.DictLoader({"page.html": source}),
            autoescape=autoescape,
            bytecode_cache=template_cache.TemplateCache(settings),
        )
        return environment.get_template("page.html").render(x="<")

    return render


def test_a_template_is_compiled_once(render, monkeypatch):
    render("{{ x }}")
    monkeypatch.delattr(jinja2.Environment, "compile")
    assert render("{{ x }}") == "&lt;"


def test_a_changed_template_or_setting_is_compiled_again(render):
    assert render("{{ x }}", autoescape=False) == "<"
    assert render("{{ x }}") == "&lt;"
    assert render("{{ x }}!") == "&lt;!"


@pytest.mark.parametrize("size", [0, 15, 30, 100])
def test_an_entry_that_was_cut_short_is_a_miss(render, size):
    render("{{ x }}")
    (entry,) = template_cache.folder().iterdir()
    entry.write_bytes(entry.read_bytes()[:size])
    assert render("{{ x }}") == "&lt;"


def test_a_cache_that_cannot_be_written_is_done_without(render, tmp_path):
    (tmp_path / "cache").touch()
    assert render("{{ x }}") == "&lt;"
