"""Certified lotteries over combinatorial solutions, and online learners built on them."""

import lazy_loader

# The public names are listed in __init__.pyi. Each loads its module on first use, which keeps
# `import metaround` quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
