"""Protocols and statistics. They take any recognizer that has `fit`, `enroll` and `distances`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
