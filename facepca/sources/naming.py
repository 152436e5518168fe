"""Who is pictured, from file names: by one of a few forms, or not at all."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from facepca._types import Pixels
from facepca.base import InputError, count, setting, some
from facepca.faces import natural_key
from facepca.sources import forms
from facepca.sources.likeness import support
from facepca.sources.reserved import GROUP, ROLE, somebodies
from facepca.sources.schemes import Fields, classic, enough, fit

Labels = dict[str, str]  # by name

_SPLIT = re.compile(rf"{ROLE.pattern}|val(?:id)?|eval|dev|f[abc]|dup\d?")
_WAY_OUT = (
    "Put each person's pictures in a folder of their own. Or run `facepca inspect FOLDER "
    "--manifest people.csv`, fill in that table, and give it as the data. Or give a pattern"
)
_NONE, _A_LOT = 0.25, 0.5  # of support from the pixels
# What a refusal may offer: each folder, all of them, and the parts of a name.
_OFFERS = (
    r"(?P<subject>[^/]+)/[^/]+$",
    r"(?P<subject>[^/]+)/[^/]+/[^/]+$",
    r"(?P<subject>.+)/",
    r"(?P<subject>[^/_ ]+)[^/]*/[^/]+$",
    r"(?P<subject>[^/]+?)(?:[ _.(-]*\d+\)?)?\.\w+$",
    r"(?P<subject>[^\W_]+)[^/]*$",
    r"[ _-](?P<subject>[^\W_]+)[^/]*$",
    r"(?P<subject>\d+)\D*$",
)


class Naming(NamedTuple):
    title: str
    fields: dict[str, Fields]
    skipped: list[tuple[str, str]]
    numbered: bool = False  # whether the user has stated the numbers
    rivals: tuple[Labels, ...] = ()  # other ways to group the images, for `confirm` to settle
    plain: bool = True  # False where the names suit a rival just as well


def interpret(names: Sequence[str], pattern: str | None = None, folder: str = "") -> Naming:
    """What each name says, by the user's pattern, a classic set's scheme, or one of the forms.

    `folder` is the one in which they all lie, if any.
    """
    if pattern is not None:
        if not (fields := fit(_compile(pattern), names)):
            raise InputError(f"No name fits the pattern {pattern}. Some are {some(names, 3)}.")
        naming = Naming(f"the pattern {pattern}", fields, [], "number" in fields[min(fields)])
    elif known := classic(names):
        naming = _in_own_folders(Naming(*known), names)
    else:
        naming = _by_form(names, folder)
    _label_splits(naming.fields)
    listed = naming.fields.keys() | dict(naming.skipped).keys()
    unfit = [(n, f"its name does not fit {naming.title}") for n in names if n not in listed]
    return naming._replace(skipped=naming.skipped + unfit)


def _in_own_folders(naming: Naming, names: Sequence[str]) -> Naming:
    """A classic set's files. Folders that group them alike name the subjects, and any more."""
    skipped = dict(naming.skipped)
    kept = [name for name in names if name not in skipped]
    folders = {name: chain[-1] for name, chain in forms.folder_chains(kept).items()}
    theirs = _subjects(naming.fields)
    if theirs.keys() <= folders.keys() and _within(theirs, folders) and _within(folders, theirs):
        for name, who in folders.items():
            naming.fields.setdefault(name, {})["subject"] = who
    return naming._replace(fields=_with_the_rest(naming.fields, kept))


def _by_form(names: Sequence[str], folder: str) -> Naming:
    chains, files = forms.folder_chains(names), forms.by_digits(names)
    title = "subject and image number as digits, as in 0204.pgm"
    if not files:
        title, files = "the name of each file, without any counter", forms.by_files(names)
    if len({tuple(chain) for chain in chains.values()}) > 1 and len(chains) >= len(files) / 2:
        naming = _by_folders(chains, files)
    elif forms.are_serial(files) or 2 * len(files) < len(names):
        naming = Naming(title, {}, [])
    elif forms.are_composite(set(_subjects(_with_the_rest(files, names)).values())):
        raise _ambiguous(names)
    else:
        counters = {name: number for name, one in files.items() if (number := one["number"])}
        leading = all(n.rpartition("/")[2].startswith(counter) for n, counter in counters.items())
        naming = Naming(title, files, [], False, (counters,), plain=not (counters and leading))
    subjects = _subjects(_with_the_rest(naming.fields, names) if naming.fields else {})
    if len(people := set(subjects.values())) < 2 or 3 * len(subjects) < len(names):
        alone = [*people, *(chain[0] for chain in chains.values())]
        alone += [*_subjects(forms.by_files(names, shared=False)).values(), folder]
        raise _nameless(names, alone[0] if len(set(alone) - {folder}) < 2 else "")
    _check_matches(subjects)
    groups = {name: "/".join(filter(GROUP.fullmatch, name.split("/")[:-1])) for name in subjects}
    if not _within(subjects, {name: group for name, group in groups.items() if group}):
        raise _ambiguous(names)
    first = {who: "".join(forms.words_of(who)[:1]) for who in people}
    rivals = (*naming.rivals, {name: first[who] for name, who in subjects.items()})
    nobody = [(n, "neither it nor its folder names a person") for n in names if n not in subjects]
    return naming._replace(skipped=nobody, rivals=rivals)


def _by_folders(chains: Mapping[str, list[str]], files: dict[str, Fields]) -> Naming:
    """A person's folder is as deep as the shallowest pictures. Beneath it lie their albums."""
    depth = min(map(len, chains.values()))
    inner, outer = ({n: c[max(d, 1) - 1] for n, c in chains.items()} for d in (depth, depth - 1))
    recur = not _within(inner, outer)  # as albums do, in ada/beach and bob/beach
    stems = {name: name.rpartition("/")[2] for name in chains}
    repeated = all(stems[name].startswith(inner[name]) for name in chains)  # as in ann/ann.1.jpg
    subjects = outer if (recur or _within(outer, inner)) and not repeated else inner
    whole = {name: "/".join(chain) for name, chain in chains.items()}
    fields: dict[str, Fields] = {name: {"subject": who} for name, who in subjects.items()}
    rivals = (inner, outer, whole, stems, _subjects(files))
    return Naming("a folder per subject", fields, [], False, rivals, plain=not recur)


def _with_the_rest(fields: dict[str, Fields], names: Sequence[str]) -> dict[str, Fields]:
    """Nobody is dropped: a further file joins if it names a subject, or a name that three share."""
    rest = forms.by_files([name for name in names if name not in fields], shared=False)
    people, sizes = set(_subjects(fields).values()), Counter(_subjects(rest).values())
    for name, who in _subjects(rest).items():
        if who in people or sizes[who] >= 3:
            fields[name] = rest[name]
    return fields


def _subjects(fields: dict[str, Fields]) -> Labels:
    return {name: str(found["subject"]) for name, found in fields.items()}


def _within(inner: Labels, outer: Labels) -> bool:
    """Whether each label of the first goes with one label of the second."""
    pairs = {(inner[name], outer[name]) for name in inner.keys() & outer.keys()}
    return len(pairs) == len(dict(pairs))


def confirm(naming: Naming, images: Pixels, places: Mapping[str, int]) -> None:
    """Refuse a subject who is there twice, or a reading that the pixels clearly contradict."""
    ours, pictures = _subjects(naming.fields), defaultdict(set)
    for name, place in places.items():
        pictures[ours[name]].add(zlib.crc32(images[place]))
    twins: dict[frozenset[int], str] = {}
    for who, own in pictures.items():
        twin = twins.setdefault(frozenset(own), who)
        if twin != who and (len(own) > 1 or f"{twin} " in f"{who} "):
            raise InputError(f"{twin} and {who} hold the same pictures. Remove one of the two.")
    for rival in (rival for rival in naming.rivals if rival != ours):
        mine, other = support(ours, rival, images, places)
        if other > _A_LOT and mine < (_NONE if naming.plain else other):
            raise _ambiguous(list(ours))


def _nameless(names: Sequence[str], only: str) -> InputError:
    stem = names[0].rpartition("/")[2]
    start = r"\d+" if stem[0].isdecimal() else r"[A-Za-z]+(?:_?\d{1,3}(?!\d))?"
    example = f"For x-ada-1.png, that would be {setting('pattern', 'x-(?P<subject>[a-z]+)')}"
    if (first := re.match(start, stem)) and somebodies([first[0]]):
        pattern = setting("pattern", rf"(?:^|/)(?P<subject>{start})[^/]*$")
        example = f"If {first[0]} in {stem} is the person, that is {pattern}"
    found = f"Names such as {some(names, 3)} do not say who is pictured."
    if only and somebodies([only]):
        found = f"Only one person was found, {only}, and two are needed."
    return InputError(
        f"{found}\n{_WAY_OUT} in which (?P<subject>...) marks the person's part of a name. "
        f"{example}.\nThe notebook face_space shows the eigenfaces of any folder, with no names."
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
        f"The subjects are ambiguous: names such as {names[0]} can be read in more than one way."
        f"\n{_WAY_OUT}." + "".join(offers.values())
    )


def _check_matches(subjects: Mapping[str, str]) -> None:
    """train/Ada King and val/ada_king are probably one person; 007 beside 7 are probably two."""
    spellings: dict[str, dict[str, str]] = defaultdict(dict)
    for who, name in {who: name for name, who in subjects.items()}.items():
        runs = re.findall(r"\d+|[^\W\d_]", who.casefold())
        key = "".join(f"{int(run)}." if run.isdecimal() else run for run in runs)
        spellings[key or who][who] = name
    pairs = []
    for own in (own for own in spellings.values() if len(own) > 1):
        if not (all(map(str.isdecimal, own)) and len({n.rsplit(w)[0] for w, n in own.items()}) < 2):
            pairs.append(" and ".join(own.values()))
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
        parts = [*filter(_SPLIT.fullmatch, folders), *filter(ROLE.fullmatch, rest)]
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
