"""Face recognition with eigenfaces: load faces, split them, fit, identify."""

import lazy_loader

# The names are in __init__.pyi. Each loads on first use: scikit-learn alone takes a second.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
