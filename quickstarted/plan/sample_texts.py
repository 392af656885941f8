"""What a sample of each kind of file holds."""

from __future__ import annotations

import json
import re
from pathlib import PurePosixPath

from quickstarted.plan.sample_binaries import WRITERS
from quickstarted.project import NEW_PROJECT

_NOTEBOOK = {"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
_PACKAGE = {"name": NEW_PROJECT, "version": "1.0.0", "license": "MIT", "main": "src/index.js"}
_BY_NAME = {
    "package.json": json.dumps(_PACKAGE | {"scripts": {"test": "node --version"}}, indent=2),
    "pyproject.toml": f'[project]\nname = "{NEW_PROJECT}"\nversion = "1.0.0"\n'
    'description = "Says hello."\ndependencies = []',
    "__init__.py": '"""Says hello."""\n\n__version__ = "1.0.0"',
    "test_my_project.py": '"""Tests the project."""\n\n\ndef test_sum() -> None:\n'
    '    """It adds up."""\n    assert sum([1, 2]) == 3',
}
_GREETING = {"operationId": "hello", "responses": {"200": {"description": "A greeting"}}}
_SPECS = {  # JSON is YAML too
    r".*(?:api|swagger|petstore|spec).*\.(?:json|ya?ml)": {
        "openapi": "3.0.3",
        "info": {"title": "Hello", "version": "1.0.0"},
        "paths": {"/hello": {"get": _GREETING}},
    },
    r".*schema.*\.(?:json|ya?ml)": {
        "title": "Person",
        "type": "object",
        "properties": {"id": {"type": "integer"}, "name": {"type": "string"}},
    },
}
_TEXTS = {
    "js mjs cjs jsx ts mts cts tsx": 'console.log("Hello");',
    "py": '"""Says hello."""\n\nprint("Hello")',
    "sh": '#!/bin/sh\necho "Hello"',
    "md markdown mdx": "# Hello\n\nSome text.",
    "rst": "Hello\n=====\n\nSome text.",
    "txt log": "Hello",
    "html htm": '<!DOCTYPE html>\n<html lang="en">\n  <head>\n    <title>Hello</title>\n  </head>\n'
    "  <body>\n    <p>Hello</p>\n  </body>\n</html>",
    "css scss less": "p {\n  color: red;\n}",
    "svg": '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8"><circle r="4"/></svg>',
    "xml": '<?xml version="1.0"?>\n<items>\n  <item>Ada</item>\n</items>',
    "json json5 jsonl ndjson": '{ "id": 1, "name": "Ada" }',
    "yaml yml": "---\nname: Ada",
    "toml": 'name = "Ada"',
    "ini cfg": "[user]\nname = Ada",
    "csv": "id,name\n1,Ada\n2,Grace",
    "tsv": "id\tname\n1\tAda\n2\tGrace",
    "sql": "SELECT 1;",
    "graphql gql": "type Query {\n  hello: String\n}",
    "proto": 'syntax = "proto3";\n\nmessage Hello {\n  string name = 1;\n}',
    "ipynb": json.dumps(_NOTEBOOK),
}
_BY_ENDING = {ending: text for names, text in _TEXTS.items() for ending in names.split()}
TEXT_ENDINGS = frozenset(_BY_ENDING) - {"log"}
ENDINGS = frozenset({*_BY_ENDING, *WRITERS})


def content_of(name: str) -> bytes:
    """For most languages, an empty file is a valid one."""
    ending = PurePosixPath(name).suffix[1:]
    if ending in WRITERS:
        return WRITERS[ending]()
    file = PurePosixPath(name).name
    specs = (json.dumps(x) for pattern, x in _SPECS.items() if re.fullmatch(pattern, file.lower()))
    text = _BY_NAME.get(file) or next(specs, "") or _BY_ENDING.get(ending)
    return f"{text}\n".encode() if text else b""
