"""One addon for each concern. They use only mitmproxy's public addon interface."""

from .cache import CacheAddon
from .guard import KillByDefault, ReleaseIfFinished
from .log import LogAddon
from .packages import PackagesAddon
from .policy import PolicyAddon
from .secrets import SecretsAddon
from .standalone import StandaloneAddon
from .upstream import UpstreamAddon

__all__ = [
    "CacheAddon",
    "KillByDefault",
    "LogAddon",
    "PackagesAddon",
    "PolicyAddon",
    "ReleaseIfFinished",
    "SecretsAddon",
    "StandaloneAddon",
    "UpstreamAddon",
]
