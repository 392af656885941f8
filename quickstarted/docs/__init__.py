"""The read_docs service: fetching, policy, cache, and pages as Markdown and blocks."""
