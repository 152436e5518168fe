"""From files to a `FaceSet`: list a source, interpret its names, read its pixels."""

from facepca.sources.loading import load_faces

__all__ = ["load_faces"]
