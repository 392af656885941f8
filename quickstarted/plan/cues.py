"""What the prose and the headings around a block say about it."""

from __future__ import annotations

import functools
import re

from quickstarted.events import Block
from quickstarted.plan.examples import Certainty


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


NOT_FOR_NEWCOMERS = _cue(
    r"\bcontribut(?:e|ing|ors?|ions?)\b|\bhacking\b|\bmaintainers?\b|\breleasing\b|\ba release\b"
    r"|\bchange ?log\b"
    r"|\bbenchmarks?\b|^\W*(?:performance|comparisons?|alternatives)\W*$"
    r"|\buninstall|^\W*upgrad(?:e|ing)\b|\bmigrat(?:ing|e from)\b|\bmigration guide"
    r"|\btroubleshoot|\bbreaking changes|\brelease (?:notes|process|history)|\bfrom (?:the )?source"
    r"|\b(?:development|dev|nightly|unstable) (?:version|build|install|setup|environment)"
    r"|\bbrowser support\b|\bcompletions?\b"
    r"|^(?:history|changes|license|citation|citing|what's new.*)$"
)
# In a tutorial these are about the reader's own project.
ABOUT_THE_REPOSITORY = _cue(
    r"^\W*(?:(?:local )?develop(?:ment|ing|ers?)?"
    r"|(?:run(?:ning)? (?:the )?)?(?:unit )?test(?:s|ing)?"
    r"|build(?:ing)?(?: (?:the )?(?:docs|documentation))?)\W*$"
)
ANOTHER_RUNTIME = _cue(
    r"^\W*(?:(?:in|for|with|using) )?(?:the |a )?"
    r"(?:AMD|Require\.?JS|browsers?|Deno|Bun|CDN|script tags?)(?: usage| example)?\W*$"
)
NOT_PLAIN_NODE = _cue(r"\b(?:browsers?|deno|bun|cdn|bundlers?|webpack|react.native|workers?)\b")
ALTERNATIVE = _cue(r"^\W*(?:or\b|alternatively|otherwise|if you (?:prefer|would rather))")
OTHER_SYSTEM = _cue(r"\b(?:windows|mac ?os|os ?x|powershell|fedora|centos|arch linux|freebsd)\b")
ON_ANOTHER_SYSTEM = _cue(r"\W*(?:on|for|under) (?:windows|mac ?os|os ?x)\b(?!.*(?:linux|unix))")
THIS_SYSTEM = _cue(r"\b(?:linux|unix|ubuntu|debian|posix|bash|wsl|all platforms)\b")
OPTIONAL = _cue(
    r"\b(?:optional(?:ly)?|extras?|if you|can also|may also|additional|to (?:enable|use)|support)\b"
)
CONDITIONAL = _cue(r"^\W*(?:if you|or\b|alternatively|optionally|you (?:can|could|may) also)")
ONLY_IF = _cue(
    r"^\W*(?:if|in case|should you)\b(?! (?:you|we) (?:now |then )?(?:run|execute|type|try|open))"
)
NOT_FOR_THIS_READER = _cue(
    r"\bnot recommended\b|^\W*to (?:develop|contribute)\b|^\W*or\b.*\bif you\b"
    r"|\bif you(?:'re| are)? (?:use|using|have|on) (?:an? )?\W?"
    r"(?:older|existing|pnpm|yarn|bun|deno|conda|AI)\b"
)
ANOTHER_WAY = _cue(r"\bmanual(?:ly)?\b|step.by.step|from scratch|existing (?:project|app)")
ASIDE = _cue(r"^\*\*(?:tip|note|warning|hint|caution|danger|info|important)\b|^\[!\w+\]")
LEAVE_RUNNING = _cue(r"\b(?:leave|keep) (?:\w+ ){0,3}running\b|\bin the background\b")
OTHER_TERMINAL = _cue(r"\b(?:another|new|second|separate|different) (?:terminal|shell|console)\b")
STOP = _cue(
    r"^\W*(?:(?:now|then|first|next),? )?(?:stop|quit|kill|shut down|terminate) (?:it|the|your)\b"
    r"|^\W*(?:(?:now|then),? )?(?:press|hit) \W*(?:ctrl|control)\W+c\b.*\b(?:and|then)\b"
)
_FOLDER = (
    r" (?:the|that|this|your) (?:(?:new|newly|created|generated|project(?:'s)?|app|root|`[^`]+`) )*"
    r"(?:folder|directory|project root)\b"
)
ENTER_FOLDER = _cue(
    rf"\b(?:(?:cd|go|change|navigate|move|switch|step)\W* (?:in)?to|enter){_FOLDER}"
    rf"|\b(?:in(?:side)?|within|from){_FOLDER}.*\b(?:run|execute|type|install|start)\b"
    rf"|\b(?:run|execute|type)\b.*\b(?:in(?:side)?|within|from){_FOLDER}"
)
VISIT = _cue(
    r"\b(?:open(?:ing)?|visit(?:ing)?|go(?:ing)? to|navigat\w+|browse|browser|head|load|view"
    r"|check|see|available|running|accessible|served?)\b"
)
FAILURE = _cue(
    r"\b(?:fail(?:s|ed|ing|ure)?|errors?|exceptions?|rais(?:es?|ed)|throw[sn]?|invalid|complains?"
    r"|non-zero|reject(?:s|ed)?|40\d|42\d|not found|mistakes?|violations?|problems?)\b"
)
HAS_A_REQUIREMENT = _cue(
    r"\b(?:requires?|you(?:'ll| will)? need|must (?:be|have) \w* ?installed)\b"
)
WILL_FAIL = _cue(
    r"\b(?:will|would) (?:fail|raise|throw|(?:result in|produce|cause) an? \w* ?error)"
)
NOT_TODAYS_WAY = _cue(
    r"\b(?:deprecated|(?:was|been|were) removed|legacy|previously|prior to|older versions?"
    r"|wrong|incorrect|pseudo-?code|imagine|hypothetical|plugins?|experimental|upcoming"
    r"|if \S+ had)\b|^\W*(?:before|bad|old)\W*$|❌"
)
PERHAPS_NOT_TODAYS_WAY = _cue(
    r"\b(?:removed|used to|instead of|do not|don't|suppose|assum(?:e|es|ing)|would)\b"
)
SEE_BELOW = _cue(
    r"(?:\b(?:should|will|'ll) (?:see|get|print|output)|\b(?:it|this|which) (?:prints|outputs))"
    r"(?: (?:something like |output like )?(?:this|the following)(?: output)?)?\W*$"
)
EDIT = _cue(
    r"\b(?:add|append|insert|put|paste|create|save|edit|update|modify|change|replace|configure"
    r"|correct)\b"
)
_OUTPUT = _cue(
    r"\b(?:outputs?|print(?:s|ed|ing)?|displays?|(?:should|will|'ll|would|you) (?:see|get)|shows?"
    r"|results?|resulting|responses?|returns?|produces?|yields?|gives?|logs|renders?|becomes)\b"
)
_FAILS = _cue(r"\b(?:it|this|that|which|tests?) (?:\w+ )?(?:fails?|errors|raises|throws|crashes)\b")
SOMETHING_LIKE = _cue(r"(?:something|output|result|looks?) (?:\w+ ){0,2}(?:like|similar)\b")
_LOOSELY = _cue(
    r"something (?:like|similar)|similar to|looks? (?:\w+ ){0,2}like|like (?:this|so|the following)"
    r"|\b(?:e\.g|for example|example output|sample|may|might|roughly|vary|differ\w*|such as)\b"
)
_OF_A_FILE = _cue(r"\b(?:files?|folders?|director(?:y|ies)|structure|config\w*|contents?|code)\b")


@functools.lru_cache(maxsize=4096)
def sentences(prose: str) -> tuple[str, ...]:
    return tuple(re.split(r"(?<=[.!?]) +(?=[A-Z])|\n", prose.strip()))


def last_sentence(prose: str) -> str:
    return sentences(prose)[-1]


def is_for_another_system(block: Block) -> bool:
    """Whether a heading or a short label names other systems than Linux, and not Linux too."""
    lead = last_sentence(block.before)
    labels = [block.heading, block.title, lead if len(lead) < 60 else ""]
    said = " ".join(label for label in labels if len(label) < 60)
    return bool(OTHER_SYSTEM.search(said)) and not THIS_SYSTEM.search(said)


def output_certainty(block: Block) -> Certainty | None:
    """How firmly the page says that this block is what the step before it prints, if it does."""
    lead = last_sentence(block.before) or (block.heading if len(block.heading) < 20 else "")
    said = f"{block.title} {block.tab} {lead}"
    if len(block.before) > 300:
        return None
    if not _OUTPUT.search(said):
        return "loose" if _FAILS.search(lead) else None
    if _OF_A_FILE.search(lead) and not re.search(r"(?i)\bprint|\boutput", lead):
        return "loose"
    return "loose" if _LOOSELY.search(said) else "stated"
