"""Problem files: how each format is recognised and read."""
