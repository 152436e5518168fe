"""Photographs: find each face, align it, enrol known people and name new faces."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
