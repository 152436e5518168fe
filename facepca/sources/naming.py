"""Who is pictured, from file names: by one of a few forms, or not at all."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from facepca._types import Pixels
from facepca.base import InputError, count, setting, some
from facepca.faces import natural_key
from facepca.sources.forms import Form, are_composite, by_files, by_folders
from facepca.sources.likeness import Rival, sides_with
from facepca.sources.nobody import GROUP, ROLE, STAMP, somebodies, words
from facepca.sources.schemes import EXTENSION, Fields, classic, enough, fit

_ROLE, _SPLIT = re.compile(ROLE), re.compile(rf"{ROLE}|(?i:val(?:id)?|eval|dev|f[abc]|dup\d?)")
_MANIFEST = "write a CSV manifest with the columns path and subject"
_LAST_NUMBER = rf"(?P<subject>\d+)\)?{EXTENSION}$"
# What a refusal may offer: each folder, all of them, and the parts of a name.
_OFFERS = (
    r"(?P<subject>[^/]+)/[^/]+$",
    r"(?P<subject>[^/]+)/[^/]+/[^/]+$",
    r"(?P<subject>.+)/",
    r"(?P<subject>[^/_ ]+)[^/]*/[^/]+$",
    r"(?P<subject>[^/]+?)(?:[ _.(-]*\d+\)?)?\.\w+$",
    r"(?P<subject>[^\W_]+)[^/]*$",
    r"[ _-](?P<subject>[^\W_]+)[^/]*$",
    _LAST_NUMBER,
)


class Naming(NamedTuple):
    title: str
    fields: dict[str, Fields]
    skipped: list[tuple[str, str]]
    numbered: bool = False  # whether the user has stated the numbers
    rivals: tuple[Rival, ...] = ()  # other ways to group the images, for `confirm` to settle


def interpret(names: Sequence[str], pattern: str | None = None, folder: str = "") -> Naming:
    """What each name says, by the user's pattern, a classic set's scheme, or one of the forms.

    `folder` is the one in which they all lie, if any.
    """
    if pattern is not None:
        if not (fields := fit(_compile(pattern), names)):
            raise InputError(
                f"No name fits the pattern {pattern}. They look like {some(names, 3)}."
            )
        naming = Naming(f"the pattern {pattern}", fields, [], "number" in fields[min(fields)])
    elif known := classic(names):
        naming = Naming(*known)
    else:
        naming = _by_form(names, folder)
    _label_splits(naming.fields)
    listed = naming.fields.keys() | dict(naming.skipped).keys()
    unfit = [(n, f"its name does not fit {naming.title}") for n in names if n not in listed]
    return naming._replace(skipped=naming.skipped + unfit)


def _by_form(names: Sequence[str], folder: str) -> Naming:
    folders, files = by_folders(names), by_files(names)
    fitting = [form for form in (folders, files) if form.covers(names)]
    form = next((form for form in fitting if len(set(form.subjects.values())) > 1), None)
    if form is None:
        raise _nameless(names, [*(f.subjects[min(f.fields)] for f in fitting), folder][0])
    subjects, people = form.subjects, set(form.subjects.values())
    _check_matches(subjects)
    groups = {name: "/".join(filter(GROUP.fullmatch, name.split("/")[:-1])) for name in subjects}
    # Codes of two parts, such as g1p2, may well be people. The pixels can tell.
    codes = form is folders and all(re.fullmatch(r"(?:\D{1,2}\d+){1,2}", one) for one in people)
    if (
        not _within(subjects, form.groups)
        or not _within(subjects, {name: group for name, group in groups.items() if group})
        or (are_composite(people) and not codes)
    ):
        raise _ambiguous(names)
    first = {who: "".join(words(who)[: 2 if re.match(r"\D{3,}\d", who) else 1]) for who in people}
    rivals = [
        Rival({name: first[who] for name, who in subjects.items()}),
        Rival({name: str(one["subject"]) for name, one in fit(_LAST_NUMBER, names).items()}),
        *(_rivals_of_folders(form, files, names) if form is folders else ()),
    ]
    skipped = [(name, "neither it nor its folder names a person") for name in form.nameless]
    return Naming(form.title, form.fields, skipped, False, tuple(rivals))


def _rivals_of_folders(folders: Form, files: Form, names: Sequence[str]) -> Iterator[Rival]:
    """The folder above the subject's, and what a file's name says besides its folder's."""
    ours = folders.subjects
    repeated = [name for name in ours if name.rpartition("/")[2].startswith(ours[name])]
    if not (said_twice := enough(len(repeated), len(ours))):
        yield Rival(folders.groups)
    rest = {
        n: who.replace(ours[n], "").strip(" _.-") for n, who in files.subjects.items() if n in ours
    }
    labels = somebodies(set(rest.values()) - {""})
    theirs = {name: label for name, label in rest.items() if label in labels}
    if len(labels) < 2 or not enough(len(theirs), len(ours)):
        return
    full_names = all(re.fullmatch(r"(?:[^\W\da-z_][^\W\d_]+[ _]?){2,3}", one) for one in labels)
    if len(theirs) >= 1.5 * len(labels) or (full_names and not any(map(str.isupper, labels))):
        if _within(theirs, ours) != _within(ours, theirs) and not said_twice:
            raise _ambiguous(names)  # as in staff/ada_1: the folders may be groups of people
        more = len(labels) > len(set(ours.values())) and not any(map(str.isdecimal, labels))
        yield Rival(theirs, likelier=more and not _within(theirs, ours))


def _within(inner: Mapping[str, str], outer: Mapping[str, str]) -> bool:
    """Whether each label of the first goes with one label of the second."""
    pairs = {(inner[name], outer[name]) for name in inner.keys() & outer.keys()}
    return len(pairs) == len(dict(pairs))


def confirm(naming: Naming, images: Pixels, places: Mapping[str, int]) -> None:
    """Refuse the reading if the pixels side with a rival. They never give a label."""
    ours = {name: str(found["subject"]) for name, found in naming.fields.items()}
    if any(sides_with(rival, ours, images, places) for rival in naming.rivals):
        raise _ambiguous(list(ours))


def _nameless(names: Sequence[str], only: str) -> InputError:
    stem = names[0].rpartition("/")[2]
    start = r"\d+" if stem[0].isdecimal() else r"[A-Za-z]+(?:_?\d{1,3}(?!\d))?"
    first, pattern = re.match(start, stem), rf"(?:^|/)(?P<subject>{start})[^/]*$"
    example = f"For x-ada-1.png, that would be {setting('pattern', 'x-(?P<subject>[a-z]+)')}"
    if first and somebodies([first[0]]) and not STAMP.match(stem):
        example = f"If {first[0]} in {stem} is the person, that is {setting('pattern', pattern)}"
    found = f"Names such as {some(names, 3)} do not say who is pictured."
    if only and somebodies([only]):
        found = f"Only one person was found, {only}, and two are needed."
    return InputError(
        f"{found}\nPut each person's pictures in a folder of their own. Or give a pattern in which "
        f"(?P<subject>...) marks the person's part of a name. {example}. Or {_MANIFEST}.\n"
        "The notebook face_space shows the eigenfaces of any folder, and needs no names."
    )


def _ambiguous(names: Sequence[str]) -> InputError:
    offers: dict[frozenset[frozenset[str]], str] = {}
    for pattern in _OFFERS:
        albums = defaultdict(set)
        for name, found in (fields := fit(pattern, names)).items():
            albums[str(found["subject"])].add(name)
        if enough(len(fields), len(names)) and len(somebodies(albums)) > 1:
            people = f"{count(len(albums), 'subject')} ({some(sorted(albums, key=natural_key), 3)})"
            grouping = frozenset(map(frozenset, albums.values()))
            offers.setdefault(grouping, f"\n  {people}: {setting('pattern', pattern)}")
    return InputError(
        f"The subjects are ambiguous: names such as {names[0]} can be read in more than one way. "
        f"Give the pattern that is right, or {_MANIFEST}." + "".join(offers.values())
    )


def _check_matches(subjects: Mapping[str, str]) -> None:
    """train/Ada King and val/ada_king are probably one person; 007 beside 7 are probably two."""
    spellings: dict[str, dict[str, str]] = defaultdict(dict)
    for who, name in {who: name for name, who in subjects.items()}.items():
        runs = re.findall(r"\d+|[^\W\d_]", who.casefold())
        key = "".join(f"{int(run)}." if run.isdecimal() else run for run in runs)
        spellings[key or who][who] = name
    pairs = [
        " and ".join(own.values())
        for own in spellings.values()
        if len(own) > 1
        and not (
            all(map(str.isdecimal, own)) and len({n.rsplit(w)[0] for w, n in own.items()}) == 1
        )
    ]
    if pairs:
        known = {who for name, who in subjects.items() if re.search("(?i)train|gallery", name)}
        alone = [min(own) for own in spellings.values() if known and known.isdisjoint(own)]
        raise InputError(
            f"These may be one person under two spellings: {'; '.join(pairs)}. Spell them alike if "
            "they are, or clearly apart if they are not."
            + (f" These have no match in training either: {some(alone, 50)}." if alone else "")
        )


def _label_splits(fields: dict[str, Fields]) -> None:
    """Give each image the label `split`, where folders or words such as train and test say it."""
    for name, own in fields.items():
        folders = [folder for folder in name.split("/")[:-1] if folder != own["subject"]]
        rest = [word for word in re.split(r"[/ _.()-]+", name) if word not in str(own["subject"])]
        parts = [*filter(_SPLIT.fullmatch, folders), *filter(_ROLE.fullmatch, rest)]
        own["split"] = parts[0] if parts else own.get("split")
    if len({own["split"] for own in fields.values()}) < 2:
        for own in fields.values():
            del own["split"]


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        expression = re.compile(str(pattern))
    except re.error as error:
        raise InputError(f"The pattern {pattern} is not a regular expression: {error}.") from error
    if "subject" not in expression.groupindex:
        raise InputError(f"The pattern {pattern} needs a group (?P<subject>...).")
    return expression
