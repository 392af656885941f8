"""From `--agent` and `--model` to a reader. Bad input is refused before a sandbox starts."""

from __future__ import annotations

import importlib
import importlib.util
import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from quickstarted.errors import UsageError
from quickstarted.readers.apis.base import Api
from quickstarted.readers.client import Client
from quickstarted.readers.keys import Key
from quickstarted.readers.loop import ModelReader
from quickstarted.readers.prices import Billing, Spend
from quickstarted.readers.reader import Reader

FORMAT_VARIABLE = "QUICKSTARTED_OPENAI_API"
_RESPONSES_HOSTS = (".openai.com", ".openai.azure.com")


@dataclass(frozen=True)
class _Vendor:
    provider: str
    url_variable: str
    url: str
    url_suffix: str = ""
    model: str | None = None


_VENDORS = {
    "claude": _Vendor(
        "anthropic", "ANTHROPIC_BASE_URL", "https://api.anthropic.com", model="claude-sonnet-5-6"
    ),
    "openai": _Vendor("openai", "OPENAI_BASE_URL", "https://api.openai.com/v1"),
    "gemini": _Vendor(
        "google",
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com",
        url_suffix="/v1beta/openai",
    ),
}


def require_extra(name: str, feature: str) -> None:
    if importlib.util.find_spec(name) is None:
        raise UsageError(
            f"{feature} needs the extra {name}. Install qs again from its path or git URL with "
            f"that extra, as in: pip install 'PATH[{name}]'"
        )


def _base_url(vendor: _Vendor) -> str:
    url = os.environ.get(vendor.url_variable, "").strip() or vendor.url
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(f"{vendor.url_variable} must be an address, like http://localhost:8080.")
    return url.rstrip("/") + vendor.url_suffix


def adapter_for(agent: str, base_url: str) -> tuple[str, str]:
    """The module in `apis` and the class that speak to this server."""
    if agent == "claude":
        return "claude", "Claude"
    require_extra("openai", f"--agent {agent}")
    if agent == "gemini":
        return "openai", "Gemini"
    hosted = (urlsplit(base_url).hostname or "").endswith(_RESPONSES_HOSTS)
    wanted = os.environ.get(FORMAT_VARIABLE) or ("responses" if hosted else "chat")
    if wanted not in ("chat", "responses"):
        raise UsageError(f"{FORMAT_VARIABLE} is chat or responses, not {wanted!r}.")
    return "openai", wanted.title()


@dataclass(frozen=True)
class Account:
    """What it takes to call one model, and to pay for it."""

    model: str
    key: Key
    base_url: str
    url_variable: str
    spend: Spend


def open_account(vendor_name: str, model: str | None, billing: Billing, *, agent: str) -> Account:
    vendor = _VENDORS[vendor_name]
    key = Key(vendor_name, agent)
    name = (model or vendor.model or "").strip()
    if not name:
        raise UsageError(f"--agent {agent} has no default model. Name one with --model.")
    base_url = _base_url(vendor)
    spend = billing.spend(name, vendor.provider, base_url)
    return Account(name, key, base_url, vendor.url_variable, spend)


def make_model_reader(agent: str, model: str | None, billing: Billing) -> Reader:
    """Returns at once: the SDK loads in the background."""
    account = open_account(agent, model, billing, agent=agent)
    module, adapter = adapter_for(agent, account.base_url)

    def connect() -> Api:
        kind = getattr(importlib.import_module(f"quickstarted.readers.apis.{module}"), adapter)
        api: Api = kind(account.model, account.key.value, account.base_url)
        return api

    client = Client(connect, account.key, account.model, account.url_variable)
    return ModelReader(agent, account.model, client, account.spend)
