"""The account of a load: what was understood and what was left out, as data and in words."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from facepca.base import count, some
from facepca.faces import FaceSet, natural_key


def account(faces: FaceSet) -> dict[str, Any]:
    """Everything that `facepca inspect --json` prints."""
    origin = faces.origin
    images, names = faces.images, faces.names.tolist()
    copies = _groups(enumerate(faces.shots.tolist()))
    identical = [same for g in copies for same in _groups((n, images[n].tobytes()) for n in g)]
    return identity(faces) | {
        "scheme": origin.scheme,
        "numbering": origin.numbering,
        "preparation": origin.preparation.value,
        "notes": list(origin.notes),
        "images_per_subject": dict(Counter(faces.subjects.tolist())),
        "views": _counted(faces.views),
        "conditions": {kind: _counted(labels) for kind, labels in faces.conditions.items()},
        "identical": [[names[n] for n in group] for group in identical],
        "copies": [[names[n] for n in group] for group in copies],
        "skipped": [{"name": name, "reason": reason} for name, reason in origin.skipped],
    }


def _groups(keys: Iterable[tuple[int, object]]) -> list[list[int]]:
    groups = defaultdict(list)
    for position, key in keys:
        groups[key].append(position)
    return [group for group in groups.values() if len(group) > 1]


def _counted(labels: Iterable[str | None]) -> dict[str, int]:
    sizes = Counter(label for label in labels if label is not None)
    return {label: sizes[label] for label in sorted(sizes, key=natural_key)}


def identity(faces: FaceSet) -> dict[str, Any]:
    """What identifies the data in a report's JSON."""
    return {
        "name": faces.origin.name,
        "images": len(faces),
        "subjects": len(faces.people),
        "height": faces.shape[0],
        "width": faces.shape[1],
        "sha256": faces.sha256,
        "labels_sha256": faces.labels_sha256,
        "credit": faces.origin.credit,
    }


def in_words(facts: dict[str, Any], examples: int = 3) -> list[str]:
    """The account as sentences, each list cut to a few examples."""
    fewest, most = (pick(facts["images_per_subject"].values()) for pick in (min, max))
    each = f"{most}" if fewest == most else f"{fewest} to {most}"
    prepared = f", {facts['preparation']}" if facts["preparation"] else ""
    found = [f"{who} ({n:,})" for who, n in facts["images_per_subject"].items()]
    found = found if len(found) <= 20 else [*found[:6], "…", *found[-3:]]
    lines = [
        f"{facts['name']} holds {count(facts['images'], 'image')} of "
        f"{count(facts['subjects'], 'subject')}, {each} per subject, each "
        f"{facts['width']}×{facts['height']} pixels{prepared}.",
        f"Subjects come from {facts['scheme']}; an image's number is {facts['numbering']}.",
        f"The subjects, with their numbers of images: {', '.join(found)}.",
        *facts["notes"],
    ]
    for kind, sizes in {"view": facts["views"], **facts["conditions"]}.items():
        if sizes:
            lines.append(f"By {kind}: {some((f'{k} ({n:,})' for k, n in sizes.items()), 12)}.")
    if groups := facts["copies"]:
        shown = some(
            (" = ".join(names[:4]) + (" = …" if names[4:] else "") for names in groups), examples
        )
        lines.append(f"Copies, or images as alike, form {count(len(groups), 'group')}: {shown}.")
    else:
        lines.append("No image is a copy of another.")
    reasons = defaultdict(list)
    for entry in facts["skipped"]:
        reasons[entry["reason"]].append(entry["name"])
    lines += [
        f"Skipped {count(len(names), 'file')} ({reason}): {some(names, examples)}."
        for reason, names in reasons.items()
    ]
    return lines if reasons else [*lines, "No file was skipped."]
