"""The gateway's logic, as a list of mitmproxy addons.

`proxy.host` runs these for every attempt. They also load in stock mitmproxy, given the folder
that holds `proxy` on PYTHONPATH:

    mitmdump -s proxy/addon.py --set quickstarted=attempt.json
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import addons as hooks
else:  # mitmproxy loads a script outside any package, where a relative import fails
    from proxy import addons as hooks

# Each hook runs through the list from top to bottom.
gateway_addons: list[object] = [
    hooks.KillByDefault(),
    hooks.PolicyAddon(),
    hooks.PackagesAddon(),
    hooks.CacheAddon(),
    hooks.SecretsAddon(),
    hooks.UpstreamAddon(),
    hooks.LogAddon(),
    hooks.ReleaseIfFinished(),
]

addons = [hooks.StandaloneAddon(), *gateway_addons]
