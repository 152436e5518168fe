"""The folder that reports land in. Its ledger says which files are ours to replace."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from facepca.base import InputError
from facepca.sources.paths import source_name

LEDGER = ".facepca.json"
_FORMAT = 1
_DEFAULT_NAME = "ORL"
_RESERVED = "published"


class Folder:
    def __init__(self, path: Path, source: Path | None) -> None:
        self.path = path
        self._source = _identity(source)

    @classmethod
    def default(cls, source: Path | None) -> "Folder":
        """reports/<data name>, or <data name>-2 if that holds the reports of other data."""
        name = source_name(source) if source else _DEFAULT_NAME
        paths = (Path("reports", name if n == 1 else f"{name}-{n}") for n in count(1))
        return next(folder for path in paths if (folder := cls(path, source))._is_free())

    @property
    def reports(self) -> dict[str, dict[str, Any]]:
        """What the index shows of each report that is still here."""
        listed = self._ledger()["reports"]
        return {name: listed[name] for name in listed if (self.path / f"{name}.html").is_file()}

    def check(self, names: Iterable[str], inputs: Iterable[Path]) -> None:
        """Refuse if writing these files would destroy anything but an earlier report."""
        nearest = next(path for path in (self.path, *self.path.parents) if os.path.lexists(path))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"{nearest} is not a folder that can be written to. Change --out.")
        written, inputs = self._ledger()["files"], list(inputs)
        for file in (self.path / name for name in names):
            if not os.path.lexists(file):
                continue
            if file.exists() and any(map(file.samefile, inputs)):
                fault = "is an input of this run"
            elif file.name not in written or not file.is_file():
                fault = "was not written by facepca"
            elif _digest(file.read_bytes()) not in written[file.name]:
                fault = "was edited after facepca wrote it"
            else:
                continue
            raise InputError(f"{file} {fault}, so it is kept. Move it, or choose another --out.")

    def write(self, files: Mapping[str, bytes], reports: Mapping[str, Any]) -> None:
        """Put the files in place, each whole or not at all."""
        self.path.mkdir(parents=True, exist_ok=True)
        if not any(self.path.iterdir()):
            (self.path / ".gitignore").write_text("*\n")
        ledger = self._ledger()
        ledger |= {"source": self._source, "reports": ledger["reports"] | dict(reports)}
        for name, content in files.items():
            # The old digest stays valid, in case the run is cut between the ledger and the file.
            old = self.path / name
            digests = [_digest(old.read_bytes())] if old.is_file() else []
            ledger["files"][name] = [*digests, _digest(content)]
        staged = {LEDGER: json.dumps(ledger).encode(), **files}
        with tempfile.TemporaryDirectory(dir=self.path, prefix=".writing-") as stage:
            for name, content in staged.items():
                Path(stage, name).write_bytes(content)
            for name in staged:
                os.replace(Path(stage, name), self.path / name)

    def _is_free(self) -> bool:
        if self.path.name.casefold() == _RESERVED:
            return False
        if not self.path.is_dir():
            return not os.path.lexists(self.path)
        empty = not set(os.listdir(self.path)) - {".gitignore", ".DS_Store"}
        return empty or self._ledger()["source"] == self._source

    def _ledger(self) -> dict[str, Any]:
        file = self.path / LEDGER
        if not file.is_file():
            return {"format": _FORMAT, "source": None, "files": {}, "reports": {}}
        try:
            ledger: dict[str, Any] = json.loads(file.read_bytes())
            if ledger["format"] == _FORMAT:
                return ledger
        except (ValueError, KeyError, TypeError):
            pass
        raise InputError(f"{file} is damaged or from a newer facepca. Choose another --out.")


def _identity(source: Path | None) -> str:
    """A digest of where the data lies: the path itself could name the user."""
    return _digest(os.fsencode(source.resolve()) if source else b"")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
