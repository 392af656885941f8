"""Programs that run a page's examples inside the sandbox, one for each language."""
