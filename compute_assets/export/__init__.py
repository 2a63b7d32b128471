"""The marts as files, with a descriptor."""
