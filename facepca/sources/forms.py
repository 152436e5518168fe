"""The forms in which names say who is pictured: a folder each, or a name and a counter."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise, takewhile

from facepca.faces import IMAGE_SUFFIXES
from facepca.sources.reserved import CLUTTER, DATE, is_reserved, somebodies
from facepca.sources.schemes import EXTENSION, Fields, enough, fit

_TOKEN = re.compile(r"\d+|[^\s\d_.,()-]+")
_COPY = re.compile(r"(?i)^copy of | (?:- )?copy(?: \(?\d\d?\)?)?$")
_STAMP = re.compile(rf"(?:{DATE}|(?<!\d)20[0-3]\d[01]\d[0-3]\d)(?:[ _T.-]*\d{{6,}})?")
_DIGITS = rf"(?:^|/)(?P<subject>\d{{1,3}})(?P<number>\d\d){EXTENSION}$"


def folder_chains(names: Sequence[str]) -> dict[str, list[str]]:
    """Each name's folders from the top, without the reserved ones; nothing if none is left."""
    paths = {name: tuple(name.split("/")[:-1]) for name in names}
    inside = defaultdict(set)
    for path in set(paths.values()):
        for depth, folder in enumerate(path):
            inside[path[:depth]].add(folder)
    people = {parent: somebodies(folders) for parent, folders in inside.items()}
    chains = {p: [f for n, f in enumerate(p) if f in people[p[:n]]] for p in set(paths.values())}
    return {name: chains[path] for name, path in paths.items() if chains[path]}


def by_digits(names: Sequence[str]) -> dict[str, Fields]:
    """Names such as 0204.pgm, if the numbers start again for each subject as no counter does."""
    if not enough(len(digits := fit(_DIGITS, names)), len(names)):
        return {}
    pairs = {(int(str(one["subject"])), int(str(one["number"]))) for one in digits.values()}
    people, numbers = (Counter(side) for side in zip(*pairs, strict=True))
    # A counter with a gap or two looks the same, but for its long runs and its start from 0.
    like_a_counter = (max(numbers) > 32 or 0 in people) and len(people) <= 4
    recur = max(numbers.values()) >= max(2, len(people) / 2)
    return digits if recur and max(numbers) < 90 and not like_a_counter else {}


def by_files(names: Sequence[str], shared: bool = True) -> dict[str, Fields]:
    """A name and a counter in either order, once the text that all names share is ignored."""
    stems = {n: _COPY.sub("", re.sub(IMAGE_SUFFIXES, "", n.rpartition("/")[2])) for n in names}
    # If few names end in (4), that marks a copy and is no counter.
    if 5 * sum(stem.endswith(")") for stem in stems.values()) <= len(stems):
        stems = {name: re.sub(r"(?<=\d) \(\d\d?\)$", "", stem) for name, stem in stems.items()}
    dated = {name for name, stem in stems.items() if _STAMP.search(stem)}
    stems = {name: _STAMP.sub("_", stem) for name, stem in stems.items()}
    words = {name: _TOKEN.findall(stem) for name, stem in stems.items()}
    words = {n: w for n, w in words.items() if w and not (n in dated and CLUTTER.fullmatch(w[0]))}
    typical = [w for w in words.values() if len(w) > 2 or not CLUTTER.fullmatch(w[0])]
    common = set.intersection(*map(set, typical)) if typical and shared else set()
    ends = [_shared_start([w[::way] for w in typical if shared]) for way in (1, -1)]

    fields = {name: _name_and_counter(stems[name], common, *ends) for name in words}
    people = somebodies({str(found["subject"]) for found in fields.values()})
    return {
        name: found
        for name, found in fields.items()
        if (who := found["subject"]) and who in people
        if len(re.findall(r"\d+", who)) < (1 if name in dated else 2 if shared else 3)
    }


def _shared_start(lists: Sequence[list[str]]) -> list[str]:
    return [one[0] for one in takewhile(lambda c: len(set(c)) == 1, zip(*lists, strict=False))]


def _name_and_counter(
    stem: str, common: set[str], start: Sequence[str], end: Sequence[str]
) -> Fields:
    tokens = list(_TOKEN.finditer(stem))
    words = [token[0] for token in tokens]
    first = len(start) if words[: len(start)] == start else 0
    last = len(words) - (len(end) if words[::-1][: len(end)] == end else 0)
    own = [n for n in range(first, last) if words[n].isdecimal() or words[n] not in common]
    numbers = [n for n in own if words[n].isdecimal()]
    counter = numbers[-1] if numbers and numbers[-1] == own[-1] else None
    if numbers and numbers[0] == own[0]:
        after_picture = own[0] > 0 and CLUTTER.fullmatch(words[own[0] - 1])
        # 1_ada and img1_person2 start with their counter, but 1a and img_1_2 do not.
        if (own[-1] > own[0] + 1 and after_picture) or (counter is None and len(words[own[1]]) > 1):
            counter = own[0]
    name = [n for n in own if n != counter]
    if not name or (counter is None and numbers):
        return {"subject": None}
    if words[name[0]].isdecimal() and name[0] > 0 and not words[name[0] - 1].isdecimal():
        name.insert(0, name[0] - (not CLUTTER.fullmatch(words[name[0] - 1])))  # s01, not 01
    subject = stem[tokens[name[0]].start() : tokens[name[-1]].end()]
    unvaried = end[0] if end and end[0].isdecimal() else None
    return {"subject": subject, "number": unvaried if counter is None else words[counter]}


def are_serial(fields: dict[str, Fields]) -> bool:
    """Whether one number runs through all the names in turn. What it follows may be any trait."""
    numbered = sorted((int(n), one["subject"]) for one in fields.values() if (n := one["number"]))
    if len({who for _, who in numbered if re.search(r"\d", str(who))}) == len(fields):
        return True  # each name holds a number of its own
    changes = sum(a[1] != b[1] for a, b in pairwise(numbered))
    return len(dict(numbered)) == len(numbered) and changes > 2 * len(set(dict(numbered).values()))


def words_of(label: str) -> list[str]:
    """The words and numbers of a label. A code, such as s01 or subject_01, is one word."""
    letter = r"[^\W\d_]"
    return re.findall(rf"(?:[A-Z]+(?![^\W\d_A-Z])|{letter}[^\W\d_A-Z]*)(?:[ _-]?\d+)?|\d+", label)


def are_composite(labels: set[str]) -> bool:
    """Whether the labels are a few people times a few remarks, as ada_hat, ada_wig and bob_hat are.

    Whole names are not: two Johns bring two surnames.
    """
    parts = [tuple(own) for own in map(words_of, labels) if own]
    for cut in (1, 2, -1):
        pairs = {(own[:cut], own[cut:]) for own in parts}
        heads, tails = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
        crossed = sum(heads[a] > 1 and tails[b] > 1 for a, b in pairs)
        if 3 * crossed >= len(labels) > 2 and 3 * len(labels) >= len(heads) * len(tails):
            return True
    bare = [tuple(word for word in own if len(word) < 2 or not is_reserved(word)) for own in parts]
    return len(set(bare)) < len(set(parts))
