"""The account of a load: what was understood and what was left out, as data and in words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from facepca.base import count, some
from facepca.faces import FaceSet, ImageSet, natural_key


def account(faces: FaceSet | ImageSet) -> dict[str, Any]:
    """Everything that `facepca inspect --json` prints."""
    facts = identity(faces)
    if isinstance(faces, FaceSet):
        facts |= _subjects(faces)
    origin = faces.origin
    facts["preparation"] = origin.preparation.value
    facts["notes"] = list(origin.notes)
    facts["skipped"] = [{"name": name, "reason": reason} for name, reason in origin.skipped]
    return facts


def _subjects(faces: FaceSet) -> dict[str, Any]:
    images = faces.images
    names = faces.names.tolist()
    copies = _groups(enumerate(faces.copy_groups.tolist()))
    identical = []
    for group in copies:
        identical += _groups((position, images[position].tobytes()) for position in group)
    conditions = [kind for kind in faces.conditions if kind in faces.shown_labels]
    return {
        "scheme": faces.origin.scheme,
        "numbering": faces.origin.numbering,
        "images_per_subject": dict(Counter(faces.subjects.tolist())),
        "views": _counted(faces.views),
        "conditions": {kind: _counted(faces.conditions[kind]) for kind in conditions},
        "identical": [[names[n] for n in group] for group in identical],
        "copies": [[names[n] for n in group] for group in copies],
    }


def _groups(keys: Iterable[tuple[int, object]]) -> list[list[int]]:
    groups = defaultdict(list)
    for position, key in keys:
        groups[key].append(position)
    return [group for group in groups.values() if len(group) > 1]


def _counted(labels: Iterable[str | None]) -> dict[str, int]:
    sizes = Counter(label for label in labels if label is not None)
    return {label: sizes[label] for label in sorted(sizes, key=natural_key)}


def identity(faces: FaceSet | ImageSet) -> dict[str, Any]:
    """What identifies the data in a report's JSON."""
    return {
        "name": faces.origin.name,
        "images": len(faces),
        "subjects": len(faces.people) if isinstance(faces, FaceSet) else None,
        "height": faces.shape[0],
        "width": faces.shape[1],
        "sha256": faces.sha256,
        "labels_sha256": getattr(faces, "labels_sha256", None),
        "credit": faces.origin.credit,
    }


def in_words(facts: dict[str, Any], examples: int = 3) -> list[str]:
    """The account as sentences, each list cut to a few examples."""
    people = f" of {count(facts['subjects'], 'subject')}" if facts["subjects"] else ""
    prepared = f", {facts['preparation']}" if facts["preparation"] else ""
    reasons = defaultdict(list)
    for entry in facts["skipped"]:
        reasons[entry["reason"]].append(entry["name"])
    skipped = [
        f"Skipped {count(len(names), 'file')} ({reason}): {some(names, examples)}."
        for reason, names in reasons.items()
    ]
    return [
        f"{facts['name']} holds {count(facts['images'], 'image')}{people}, each "
        f"{facts['width']}×{facts['height']} pixels{prepared}.",
        *facts["notes"],
        *(_subjects_in_words(facts, examples) if people else ()),
        *(skipped or ["No file was skipped."]),
    ]


def _subjects_in_words(facts: dict[str, Any], examples: int) -> Iterator[str]:
    sizes = facts["images_per_subject"]
    each = " to ".join(map(str, sorted({min(sizes.values()), max(sizes.values())})))
    found = [f"{who} ({n:,})" for who, n in sizes.items()]
    shown = found if len(found) <= 20 else [*found[:6], "…", *found[-3:]]
    yield f"Subjects come from {facts['scheme']}; an image's number is {facts['numbering']}."
    yield f"The number of images per subject is {each}: {', '.join(shown)}."
    for kind, counts in {"view": facts["views"], **facts["conditions"]}.items():
        if counts:
            listed = [f"{label} ({n:,})" for label, n in counts.items()]
            yield f"By {kind}: {some(listed, 12)}."
    yield _copies_in_words(facts["copies"], examples)


def _copies_in_words(groups: list[list[str]], examples: int) -> str:
    if not groups:
        return "No identical, resized, mirrored or shifted copy was found."
    listed = [" = ".join(names if len(names) <= 4 else [*names[:4], "…"]) for names in groups]
    how_many = count(len(groups), "group")
    return f"Copies, or images as alike, form {how_many}: {some(listed, examples)}."
