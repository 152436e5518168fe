"""Words that name nobody. A word that is missing here leads to a question, where it can."""

import re
from collections.abc import Collection

# A part of a set.
ROLE = (
    r"(?i:(?:train(?:ing)?|learning|test(?:ing|s)?|gallery|probes?|query|validation"
    r"|enrol{1,2}(?:ed|ment)?)(?:[ _-].*|\d+|set|data|images|faces|(?-i:[A-Z]).*)?)"
)
CAMERA = r"(?:(?i:_?(?:img|imag|imgp|dsc[a-z]?|pxl|mvimg|gopr|dji|pict|cimg|vid))|P|SAM|WIN|WP|CAM)"
# A date; or, in a file's name, also a time or a serial number.
DATE = r"(?<!\d)(?:(?:19|20)\d\d[-_. ][01]?\d(?!\d)|\d\d?[-_.]\d\d?[-_.](?:19|20)\d\d)"
STAMP = re.compile(rf"{DATE}|[1-9]\d{{5}}|^{CAMERA}[-_ ]?[A-Z]?\d{{4}}(?<!^P\d{{4}})")
# Nobody can be in two of these, as one can be in two sessions.
GROUP = re.compile(
    r"(?i)(?:fe)?males?(?:staff)?|(?:wo)?m[ae]n|boys|girls|adults|children|kids|students|staff"
    r"|teachers|family|friends|(?:group|team|cohort)[ _-]?\w?|class[ _-]?[a-z]"
)

_NEVER = re.compile(
    rf"{ROLE}|.*{DATE}.*|(?=.*\D).*(?<!\d)20[0-3]\d[01]\d[0-3]\d(?!\d).*"
    r"|\d{3}[A-Z_]{5}|DCIM.*|(?i:(?:(?:un)?known|unsorted|unlabell?ed|new|old"
    r"|strangers?|intruders?|impost[eo]rs?|others?|misc|untitled|to[ _-](?:identify|sort|test)"
    r"|(?:whatsapp |telegram |saved |my )?(?:images?|imgs?|photos?|pictures?|pics?)"
    r"|camera(?: roll)?|screen ?shots?|downloads?|desktop|documents|thumb(?:nail)?s?|te?mp"
    r"|backup|trash|out(?:put)?|faces|frames?|scans?|files?|capture|samples?|selfies?|dsc[a-z]?"
    r"|logo|mean|average)(?:[ _-](?:faces?|people|persons|images|photos|folder))?"
    r"(?:[ _-]?\(?\d+\)?)?|face)"
)
# These may be somebody's name, as Val and Day are.
_MAYBE = re.compile(
    r"(?:19|20)\d\d(?:[01]\d){0,1}(?:[0-3]\d)?|(?i:[mfw]|set[ _-]?[a-d]|with(?:out)?|no|yes"
    r"|(?:val(?:id)?|dev|eval|f[abc]|dup|session|day|batch|part|fold|split|set|data|raw|original"
    r"|cropped|aligned|shot|pose|view|light(?:ing)?|expression|take|neutral|normal|happy|sad"
    r"|smil(?:e|ing)|angry|anger|fear|disgust|surprised?|left|right|up|down|front(?:al)?|profile"
    r"|(?:no|sun)?glasses|mask|real|fake|positive|negative)(?:[ _-]?(?:\d+|set|data))?)"
)


def words(label: str) -> list[str]:
    """The words and numbers of a label. A code, such as s01 or M-001, is one word."""
    code, letter = r"[A-Za-z]{1,2}[ _-]?\d+", r"[^\W\d_]"
    return re.findall(rf"{code}|[A-Z]+(?![^\W\d_A-Z])|{letter}[^\W\d_A-Z]*|\d+", label)


def is_remark(word: str) -> bool:
    """Whether it says something about a picture, and not who is in it."""
    return any(known.fullmatch(word) for known in (_NEVER, _MAYBE, GROUP))


def somebodies(labels: Collection[str]) -> set[str]:
    """Those of these neighbouring labels that may be people. A doubtful one goes with the most."""
    doubtful = {
        label
        for label in labels
        if is_remark(label) or all(map(is_remark, re.split("[ _-]+", label)))
    }
    if 2 * len(doubtful) <= len(labels):
        doubtful = set(filter(_NEVER.fullmatch, doubtful))
    return set(labels) - doubtful
