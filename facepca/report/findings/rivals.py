"""What a comparison of methods found."""

from collections.abc import Mapping
from typing import Any

from facepca.base import count
from facepca.protocols.named import LEAVE_ONE_OUT
from facepca.protocols.splits import duplicates_in
from facepca.report import words
from facepca.studies.rivals import Standings
from facepca.studies.schedule import Schedule
from facepca.studies.stress import CLEAN, TOGETHER, StressTest


def tests_planned(schedule: Schedule) -> str:
    """The protocol of a comparison, and what it leaves out."""
    faces, last = schedule.faces, schedule.tests[schedule.main]
    if schedule.split is not None:
        return words.of_split(faces, schedule.split)
    if schedule.protocol == LEAVE_ONE_OUT:
        text = (
            "The protocol is leave-one-out: each image is tested once, and all the others are "
            f"both the training set and the gallery. That takes {count(len(last), 'fit')}."
        )
        if len(last[0].test) > 1:
            text += " On a set so large, one image of every subject is left out at a time."
    else:
        sizes = words.listing(schedule.tests).replace(" and ", " or ")
        text = (
            f"In each split, {sizes} of each subject's images are drawn at random. They are both "
            "the training set and the gallery, and all the others are tested. We make "
            f"{count(len(last), 'such split')}{' of each size' * (len(schedule.tests) > 1)}."
        )
    if schedule.too_large:
        sizes = words.listing(schedule.too_large).replace(" and ", " or ")
        text += f" Too few subjects have enough images to train on {sizes} each."
    return f"{text} {_left_out(schedule)}".strip()


def _left_out(schedule: Schedule) -> str:
    """What the main test of many splits does not cover."""
    faces, last, sentences = schedule.faces, schedule.tests[schedule.main], []
    tested = {who for roles in last for who in faces.subjects[roles.test].tolist()}
    if len(tested) < len(faces.people):
        size = f" after {count(schedule.main, 'training image')}" if not schedule.fixed else ""
        sentences.append(
            f"Only {len(tested):,} of the {len(faces.people):,} subjects have an image left to "
            f"test{size}; the others are in the gallery alone."
        )
    copied = duplicates_in(faces, last)
    return " ".join([*sentences, words.copies(copied[~copied], copied)]).strip()


def best_method(standings: Standings, schedule: Schedule) -> str:
    """The finding of `methods`: the baseline and the best method in the main test."""
    test, lineup = schedule.main, standings.lineup
    found, where = standings.scores(test), f"On {schedule.faces.origin.name}"
    if not schedule.fixed:
        where += f" with {count(test, 'training image')} per subject"
    elif schedule.protocol == LEAVE_ONE_OUT:
        where += " with leave-one-out"
    else:
        where += (
            f", on one split with {count(len(schedule.tests[test][0].train), 'training image')}"
        )
    opening = f"{where}, the baseline, {_named(standings, test, lineup.baseline)}, " + (
        f"identifies {words.percent(found[lineup.baseline].accuracy)} of the test images."
        if lineup.baseline in found
        else "cannot run."
    )
    best, gain = standings.best(test), None
    if lineup.baseline not in best:
        gain = standings.gains[test].get(best[0])
    verdict = words.too_few(*standings.gains[test].values())
    if gain and not verdict:
        whose = f"One of them, “{lineup.rivals[best[0]].title}”," if len(best) > 1 else "It"
        verdict = f"{whose} gains {words.difference(gain)}, which is {words.significance(gain)}."
    return words.sentences(
        opening,
        _leader(standings, test),
        verdict,
        words.developed_on(lineup.rivals[name] for name in dict.fromkeys([lineup.baseline, *best])),
        _absent(standings, test),
        _left_out(schedule) if schedule.split is None else "",
    )


def images_spoilt(stress: StressTest) -> str:
    """That only some of the test images are spoilt; empty if all are."""
    if len(stress.images) == stress.testable:
        return ""
    return (
        f"The damage is done to {len(stress.images):,} of the {stress.testable:,} test images, "
        "drawn at random."
    )


def damage(stress: StressTest, moderate: Standings, real: Mapping[str, Standings]) -> str:
    """The finding of `robustness`: what damage costs the baseline, and who resists it best."""
    lineup, together = stress.lineup, moderate.scores(TOGETHER)
    if not together:
        return f"No method could identify the spoilt images of {stress.images.origin.name}."
    name = lineup.baseline if lineup.baseline in together else next(iter(together))
    kinds = {t: moderate.scores(t)[name] for t in moderate.results if t not in (CLEAN, TOGETHER)}
    worst = min(kinds, key=lambda test: kinds[test].accuracy)
    clean, mean = moderate.scores(CLEAN)[name].accuracy, together[name].accuracy
    lowest = f"The most harmful is {worst}, which leaves {words.percent(kinds[worst].accuracy)}."
    sentences = [
        f"On {stress.images.origin.name}, {_named(moderate, CLEAN, name)} identifies "
        f"{words.percent(clean)} of the clean test images, and {words.percent(mean)} over "
        f"{count(len(kinds), 'kind')} of moderate damage.",
        lowest * (kinds[worst].accuracy < min(clean, mean)),
        _leader(moderate, TOGETHER, "Over all the damage"),
    ]
    named = [name, *moderate.best(TOGETHER)]
    for learnt_from, standings in list(real.items())[:1]:
        test = list(standings.results)[-1]
        sentences.append(_leader(standings, test, f"From {learnt_from} to the other images"))
        named += standings.best(test)
    shaped = words.developed_on(lineup.rivals[name] for name in dict.fromkeys(named))
    return words.sentences(*sentences, shaped, _absent(moderate, TOGETHER), images_spoilt(stress))


def no_conditions(stress: StressTest, real: Mapping[str, Standings]) -> str:
    """Why there is no test on real conditions; empty if there is one."""
    if real:
        return ""
    return (
        f"{stress.images.origin.name} labels no condition that two subjects share. The CMU and "
        "Yale faces do, and a manifest can."
    )


def _named(standings: Standings, test: Any, name: str) -> str:
    """A method's title, with the K and the distance that it used."""
    rival, ks = standings.lineup.rivals[name], standings.results[test][name].kept
    facts = [f"K = {words.extent(ks)}"] if ks else []
    distance = words.METRICS.get(rival.metric or "", "")
    facts += [f"{distance} distance"] * (distance not in rival.title)
    return f"“{rival.title}”" + f" ({', '.join(facts)})" * bool(facts)


def _leader(standings: Standings, test: Any, where: str = "") -> str:
    found, best = standings.scores(test), standings.best(test)
    if len(found) < 2:
        only = (f"“{standings.lineup.rivals[name].title}”" for name in found)
        text = "".join(f"only {t} ran, at {words.percent(found[best[0]].accuracy)}." for t in only)
    else:
        titles = words.listing(f"“{standings.lineup.rivals[name].title}”" for name in best)
        text = f"the best of {len(found)} methods is {titles}"
        if len(best) > 1:
            text = f"{len(best)} of {len(found)} methods tie for the best"
            text += f" ({titles})" * (len(best) <= 3)
        text += f", at {words.percent(found[best[0]].accuracy)}."
    return f"{where}, {text}" if where and text else text[:1].upper() + text[1:]


def _absent(standings: Standings, test: Any) -> str:
    rivals = standings.lineup.rivals
    absent = [f"“{rivals[n].title}”" for n in rivals if n not in standings.scores(test)]
    return f"Could not run: {words.listing(absent)}." if absent else ""
