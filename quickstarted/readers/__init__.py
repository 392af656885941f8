"""Who follows the docs: replay, a model, or an MCP client."""
