"""The few names that stand for nobody. Each is matched whole; docs/data.md prints them."""

import re
from collections.abc import Collection

_THINGS = r"(?:[ _-]?(?:set|data(?:base|set)?|images?|imgs?|photos|faces?|people|folder))?"
_NUMBERED = rf"{_THINGS}(?:[ _-]?\(?\d{{1,6}}\)?)?"

ROLE = re.compile(
    rf"(?i)(?:train(?:ing)?|learning|test(?:ing|s)?|gallery|probes?|query|validation"
    rf"|enrol{{1,2}}(?:ed|ment)?){_NUMBERED}"
)
CAMERA = r"(?i:_?(?:img|imgp|dsc[a-z]?|pxl|mvimg|gopr|dji|pict|cimg))"
CLUTTER = re.compile(
    rf"(?i)dcim|(?-i:\d{{3}}[A-Z_]{{5}})|faces?|{CAMERA}"
    r"|(?:(?:un)?known|unsorted|unlabell?ed|strangers"
    r"|intruders|impost[eo]rs|others?|misc|new|old|untitled|te?mp|backup|out(?:put)?|thumb(?:nail)?s"
    rf"|camera|screenshots?|downloads?|images?|imgs|photos?|pictures?|pics?|frames?|logo){_NUMBERED}"
)
_YEAR = r"(?:19|20)\d\d"
DATE = rf"(?<!\d)(?:{_YEAR}[-_.][01]?\d(?:[-_.][0-3]?\d)?|\d\d?[-_.]\d\d?[-_.]{_YEAR})(?!\d)"
# Nobody can be in two of these, as one can be in two sessions.
GROUP = re.compile(
    r"(?i)[mf]|(?:fe)?males?(?:staff)?|(?:wo)?m[ae]n|boys|girls|adults|children|students|staff"
    r"|teachers|family|friends"
)
_CONDITION = re.compile(
    rf"(?i){_YEAR}|{DATE}(?:\D.*)?|(?:val(?:id)?|dev|eval|f[abc]|dup|session|day|batch|fold"
    r"|set|data|raw|original|cropped|aligned|pose|view|light(?:ing)?|neutral|normal|happy|sad"
    r"|smil(?:e|ing)|angry|anger|fear|disgust|surprised?|left|right|up|down|front(?:al)?|profile"
    rf"|(?:in|out)door|(?:no|sun|with|without)?[ _-]?(?:glasses|mask)|real|fake){_NUMBERED}"
)


def is_reserved(name: str) -> bool:
    return any(kind.fullmatch(name) for kind in (ROLE, CLUTTER, GROUP, _CONDITION))


def somebodies(siblings: Collection[str]) -> set[str]:
    """The names that stand for people. Val or Day is one, unless most of its siblings are not."""
    words = [set(re.split(r"[ _-]+", name)) for name in siblings]
    shared = set.intersection(*words or [set()])
    own = (" ".join(one - shared) for one in words)
    if len(siblings) > 1 and all(map(ROLE.fullmatch, own)):  # as in orl_train and orl_test
        return set()
    reserved = set(filter(is_reserved, siblings))
    if 2 * len(reserved) <= len(siblings):
        reserved = {name for name in reserved if ROLE.fullmatch(name) or CLUTTER.fullmatch(name)}
    return set(siblings) - reserved
