"""Runs the addons of `proxy.addon` on mitmproxy's proxy core, without its master.

Compared with mitmdump, this starts sooner, listens on Unix sockets, streams cached files, and
connects only to the addresses that `Upstream` has checked. Every use of mitmproxy's internals is
in this package, so this is what to review when its pinned version changes.
"""
