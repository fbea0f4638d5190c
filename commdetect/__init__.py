"""Nested, overlapping, soft communities in one call: see :func:`detect`."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so that listing components or
# asking for help imports no numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
