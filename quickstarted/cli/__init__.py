"""The qs commands. They parse, call and print; heavy imports wait until a command runs."""
