"""Hosts that tools contact on the side, and work without. None of them is allowed by default."""

from __future__ import annotations

# One tool's own usage reports and update checks. A refusal there never causes a failure.
TOOL_HOSTS = (
    "telemetry.nextjs.org",
    "telemetry.vercel.com",
    "telemetry.astro.build",
    "telemetry.nuxt.com",
    "telemetry.gatsbyjs.com",
    "analytics.gatsbyjs.com",
    "data.streamlit.io",
    "sparrow.cloudflare.com",
    "checkpoint.prisma.io",
    "checkpoint-api.hashicorp.com",
    "dc.services.visualstudio.com",
)

# Services that many tools report to, but that a quickstart may also be about.
SHARED_HOSTS = (
    "posthog.com",
    "segment.io",
    "sentry.io",
    "scarf.sh",
    "amplitude.com",
    "mixpanel.com",
    "google-analytics.com",
    "webhooks.fivetran.com",  # Streamlit
    "checkip.amazonaws.com",  # Streamlit and Gradio look up their public address
    "api.gradio.app",
    "storybook.js.org",
)


def may_be_telemetry(host: str) -> bool:
    """Whether `host` is a shared analytics service, or is named like a telemetry endpoint."""
    is_shared = any(f".{host}".endswith(f".{shared}") for shared in SHARED_HOSTS)
    return is_shared or host.startswith(("telemetry.", "otel.", "analytics."))
