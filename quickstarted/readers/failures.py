"""What an API's error means for the attempt. The vendors' error bodies are much alike."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from quickstarted.events import Stop


@dataclass(frozen=True)
class Failure:
    stop: Stop
    said: str  # what the API said, with any key still in it
    advice: str  # may name {key}, {url} and {model}
    retry_after: float | None = None


@dataclass(frozen=True)
class _Cause:
    stop: Stop
    advice: str
    statuses: tuple[int, ...] = ()
    codes: str = ""
    words: str = ""  # for the servers that give this cause no code of its own


UNAVAILABLE = "Run it again later, or with fewer --workers; check {url} if you set it."
CONTEXT_FULL = "Use a model with a larger context, or lower `max_output_chars` under `budgets`."
REFUSED = "Reword the goal, or use another model."
CUT_OFF = Failure(Stop.API_UNAVAILABLE, "its reply broke off midway", UNAVAILABLE)

_CAUSES = (
    _Cause(
        Stop.CONTEXT_FULL,
        CONTEXT_FULL,
        statuses=(413,),
        codes="context_length_exceeded|exceed_context_size_error|request_too_large",
        words="prompt is too long|maximum context length|exceeds? (the )?context (limit|window)"
        "|exceeds the maximum number of tokens",
    ),
    _Cause(
        Stop.API_REJECTED,
        "The account of {key} is out of credit: add some, or raise its limit.",
        statuses=(402,),
        codes=r"insufficient_quota|billing_\w+|credit_balance_exhausted|\w+_spend_limit_\w+",
        words="credit balance is too low|specified (workspace )?API usage limits",
    ),
    _Cause(
        Stop.API_REJECTED,
        "Set ANTHROPIC_WORKSPACE_ID to the id of a workspace that the key in {key} may use, or "
        "leave it unset for a key that belongs to one workspace.",
        words="anthropic-workspace-id|workspace .{0,100}not found",
    ),
    _Cause(Stop.REFUSAL, REFUSED, codes=r"content_filter|\w+_policy(_violation)?"),
    _Cause(
        Stop.API_REJECTED,
        "Check the key in {key}, and that it may use {model}.",
        statuses=(401, 403),
        codes="invalid_api_key|authentication_error|API_KEY_INVALID",
        words="valid API key",
    ),
    _Cause(
        Stop.API_REJECTED,
        "Check --model ({model}), and {url} if you set it.",
        statuses=(404,),
        codes="model_not_found",
        words="invalid model|not a valid model|model .{0,100}not found",
    ),
    _Cause(
        Stop.API_UNAVAILABLE,
        UNAVAILABLE,
        statuses=(408, 409, 429, *range(500, 600)),
        codes="overloaded_error|server_error|rate_limit_error|rate_limit_exceeded",
    ),
)
_EXPLAINED = (400, 403, 404)  # statuses with several causes, which only the message tells apart
_OTHER = _Cause(Stop.API_ERROR, "Check that {url} serves this API, and that {model} takes tools.")


def _is_cut_off(text: str) -> bool:
    """Whether a body stops before its JSON does. Some servers send blanks while they work."""
    try:
        json.loads(text)
    except ValueError:
        return text.lstrip()[:1] in ("", "{", "[") or text.lstrip().startswith(("data:", "event:"))
    return False


def _error_object(text: str) -> dict[str, Any]:
    try:
        body = json.loads(text)
    except ValueError:
        return {}
    if isinstance(body, list) and body:  # Gemini
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    return body if isinstance(body, dict) else {"message": body}


def _retry_after(headers: Mapping[str, str], details: list[dict[str, Any]]) -> float | None:
    for value in (headers.get("retry-after"), *(detail.get("retryDelay") for detail in details)):
        if seconds := re.fullmatch(r"(\d+(?:\.\d+)?)s?", str(value)):
            return float(seconds[1])
    return None


def read_failure(status: int, headers: Mapping[str, str], text: str) -> Failure:
    """Read a response that is not a reply. Some servers send those with status 200."""
    if status == 200 and _is_cut_off(text):
        return CUT_OFF
    error = _error_object(text)
    details = error.get("details")
    details = [d for d in (details if isinstance(details, list) else [details]) if type(d) is dict]
    codes = [error.get("type"), error.get("code")]
    codes += [detail.get("error_code") or detail.get("reason") for detail in details]
    if status == 200 and type(error.get("code")) is int:
        status = error["code"]
    message = str(error.get("message") or text)

    def fits(cause: _Cause) -> bool:
        return (
            status in cause.statuses
            or any(re.fullmatch(cause.codes, str(code)) for code in codes if code)
            or bool(status in _EXPLAINED and cause.words and re.search(cause.words, message, re.I))
        )

    cause = next(filter(fits, _CAUSES), _OTHER)
    said = f"HTTP {status}: {message}"
    return Failure(cause.stop, said, cause.advice, _retry_after(headers, details))
