"""Holds what each step of a page did against what the plan knows. Nothing here runs anything."""
