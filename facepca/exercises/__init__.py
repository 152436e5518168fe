"""The checks of the `exercises` notebook, in which a student writes the method."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
