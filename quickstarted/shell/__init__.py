"""The one reading of shell text: prompts, lines, heredocs, calls and their effects."""
