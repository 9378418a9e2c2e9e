"""Linear models from MPS and LP files."""
