"""The optional packages: using one, or saying how to get it."""

import sys
from functools import cache
from importlib import import_module
from importlib.metadata import requires
from pathlib import Path
from typing import Any

from facepca.base import InputError

_CASCADE = "haarcascade_frontalface_alt2.xml"


def optional(module: str, package: str, extra: str, purpose: str) -> Any:
    """A module of one of facepca's extras."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the extra facepca[{extra}]. Run: pip install {_pinned(package)}"
        ) from error


@cache
def opencv() -> Any:
    """Whichever build of OpenCV is installed."""
    return optional("cv2", "opencv", "photos", "Finding and aligning faces")


def cascade_file() -> Path:
    """OpenCV's face cascade: within the module if pip installed it, else among the shared files."""
    cv2 = opencv()
    patterns = ("share/opencv[45]/haarcascades", "Library/etc/**/haarcascades")
    shared = [folder for pattern in patterns for folder in Path(sys.prefix).glob(pattern)]
    folders = [Path(cv2.data.haarcascades), *shared] if hasattr(cv2, "data") else shared
    files = [folder / _CASCADE for folder in folders if (folder / _CASCADE).is_file()]
    if not files or not hasattr(cv2, "CascadeClassifier"):
        raise InputError(
            "This build of OpenCV has no face cascade. To replace it with that of facepca[photos], "
            f"run: pip install --force-reinstall --no-deps {_pinned('opencv')}"
        )
    return files[0]


def _pinned(package: str) -> str:
    """By its own name: facepca is on no index, so its extras cannot be asked for there."""
    wanted = [line.partition(";") for line in requires("facepca") or () if line.startswith(package)]
    here = (name for name, _, where in wanted if "darwin" not in where or sys.platform == "darwin")
    return " ".join(f'"{name.strip()}"' for name in dict.fromkeys(here))
