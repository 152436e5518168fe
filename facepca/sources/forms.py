"""The forms in which names say who is pictured: a folder each, or a name and a counter."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from facepca.sources.nobody import STAMP, is_remark, somebodies, words
from facepca.sources.schemes import EXTENSION, Fields, enough, fit

_COPY = r"(?: \(\d\d?\)|(?i: (?:- )?copy(?: \(?\d\d?\)?)?))"
# A name holds one number at most. A counter may touch it only after three letters: m01 is a code.
_NAME = r"(?:^|/)(?P<subject>[^/\d]*?(?:\d++[^/\d]*?)??)"
_COUNTER = r"(?:[ _.-]+|(?<=[^\W\d_]{3}))(?P<number>0*\d{1,5})"
_COUNTED = rf"{_NAME}(?:{_COUNTER}{_COPY}?|(?<![\d)])){EXTENSION}$"
_BRACKETED = rf"{_NAME}(?: ?\((?P<number>\d{{1,5}})\))?{EXTENSION}$"
_DIGITS = rf"(?:^|/)(?P<subject>\d{{1,3}})(?P<number>\d\d){EXTENSION}$"


class Form(NamedTuple):
    title: str
    fields: dict[str, Fields]  # of the names that fit
    nameless: list[str]  # those that plainly name nobody
    groups: dict[str, str]  # for a name, the folder above its subject's

    @property
    def subjects(self) -> dict[str, str]:
        return {name: str(found["subject"]) for name, found in self.fields.items()}

    def covers(self, names: Sequence[str]) -> bool:
        """A few strays are left out and listed. Many mean that the layout was not understood."""
        named = len(self.fields)
        return 3 * named >= len(names) and enough(named, len(names) - len(self.nameless))


def by_folders(names: Sequence[str]) -> Form:
    """A folder per person. Folders of roles, groups and dates, above or below it, do not count."""
    paths = {name: tuple(name.split("/")[:-1]) for name in names}
    inside = defaultdict(set)
    for path in set(paths.values()):
        for depth, folder in enumerate(path):
            inside[path[:depth]].add(folder)
    people = {parent: somebodies(folders) for parent, folders in inside.items()}
    chains = {
        name: [folder for depth, folder in enumerate(path) if folder in people[path[:depth]]]
        for name, path in paths.items()
    }
    named = [chain for chain in chains.values() if chain]
    # A folder with pictures of its own is a person's, and what lies beneath it are their albums.
    owners = {chain[0] for chain in named if len(chain) == 1}
    albums = 2 * len(owners) > len({chain[0] for chain in named})
    depth = 1 if albums or not named else Counter(map(len, named)).most_common(1)[0][0]
    fitting = {
        name: chain[:depth]
        for name, chain in chains.items()
        if len(chain) == depth or (albums and chain and chain[0] in owners)
    }
    return Form(
        "a folder per subject",
        {name: {"subject": chain[-1]} for name, chain in fitting.items()},
        [name for name in names if paths[name] and not chains[name]],
        {name: "/".join(chain[:-1]) for name, chain in fitting.items() if depth > 1},
    )


def by_files(names: Sequence[str]) -> Form:
    """Digits as in 0204.pgm; or a name, with or without a counter."""
    if enough(len(digits := fit(_DIGITS, names)), len(names)) and _restart(digits):
        return Form("subject and image number as digits, as in 0204.pgm", digits, [], {})
    stamped = {name for name in names if STAMP.search(name.rpartition("/")[2])}
    rest = [name for name in names if name not in stamped]
    # If many names end in (4), that is the counter and no mark of a copy.
    bracketed = 5 * sum(bool(re.search(rf"\d\){EXTENSION}$", name)) for name in rest) > len(rest)
    fields = fit(_BRACKETED if bracketed else _COUNTED, rest)
    counted = {found["subject"] for found in fields.values() if found["number"]}
    people = somebodies({str(found["subject"]) for found in fields.values()})
    kept = {
        name: found
        for name, found in fields.items()
        if (subject := str(found["subject"])) in people
        and (subject in counted or not re.search(r"\d", subject))
    }
    nameless = [name for name in stamped if not name.rpartition("/")[2].startswith(tuple(people))]
    nameless += [name for name in fields if fields[name]["subject"] not in people]
    title = "a name and a number, as in ada_04.png" if counted else "the name of each file"
    return Form(title, {} if _are_serial(kept) else kept, nameless, {})


def _restart(digits: dict[str, Fields]) -> bool:
    """Whether numbers such as 0204 start again for each subject, as one long counter does not."""
    pairs = {(int(str(one["subject"])), int(str(one["number"]))) for one in digits.values()}
    people, numbers = (Counter(side) for side in zip(*pairs, strict=True))
    # A counter with a gap or two looks the same, but for its long runs and its start from 0.
    like_a_counter = (max(numbers) > 32 or 0 in people) and len(people) <= 4
    recur = max(numbers.values()) >= max(2, len(people) / 2)
    return recur and max(numbers) < 90 and not like_a_counter


def _are_serial(fields: dict[str, Fields]) -> bool:
    """Whether one number runs through all the names in turn. What it follows may be any trait."""
    numbered = sorted(
        (int(one["number"]), one["subject"]) for one in fields.values() if one["number"]
    )
    changes = sum(a[1] != b[1] for a, b in pairwise(numbered))
    return len(dict(numbered)) == len(numbered) and changes > 2 * len(set(dict(numbered).values()))


def are_composite(labels: set[str]) -> bool:
    """Whether the labels are a few people times a few remarks, as ada_hat and bob_hat are.

    Whole names are not: two Johns bring two surnames.
    """
    parts = [tuple(own) for own in map(words, labels) if own]
    for cut in (1, 2, -1):
        pairs = {(own[:cut], own[cut:]) for own in parts}
        heads, tails = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
        crossed = sum(heads[a] > 1 and tails[b] > 1 for a, b in pairs)
        if 2 * crossed > len(labels) > 3 and 3 * len(labels) >= len(heads) * len(tails):
            return True
    bare = {own: tuple(w for w in own if len(w) < 2 or not is_remark(w)) for own in parts}
    remarked = sum(
        len(own) > len(kept) and not "".join(kept).isdecimal() for own, kept in bare.items()
    )
    return 2 * remarked > len(labels) or len(set(bare.values())) < len(bare)
