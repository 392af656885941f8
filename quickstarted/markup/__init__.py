"""A reader for each markup. All of them write to one Outline."""
