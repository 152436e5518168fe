"""The recommended recognizer against plain eigenfaces, on seeds that played no part in tuning."""

from pathlib import Path

import numpy as np

import facepca
from benchmarks.synthetic import cmu_archive, crowd
from benchmarks.timing import judge
from facepca import FaceSet, photos, studies

SEED = 1000  # the recipe was developed on seeds below 100
RIVALS = ("recommended", "eigenfaces")


def by_training_size(faces: FaceSet, what: str, targets: tuple[float, ...]) -> None:
    for place, size in enumerate((1, 2, 5)):
        splits = studies.random_splits(faces, size, 20, SEED)
        ours, plain = (studies.evaluate(facepca.make_recognizer(n), faces, splits) for n in RIVALS)
        low, high = ours.interval
        print(
            f"{what}, {size} per subject: {ours.accuracy:.2%} ({low:.1%} to {high:.1%}); "
            f"eigenfaces {plain.accuracy:.1%}"
        )
        judge("  Accuracy", ours.accuracy, least=targets[place])


def error_ratio(what: str, trials: list[tuple[FaceSet, FaceSet]]) -> None:
    ours, plain = (
        studies.Scores.join(
            studies.match(facepca.make_recognizer(name), known, known, test)
            for known, test in trials
        )
        for name in RIVALS
    )
    print(f"{what}: {1 - ours.accuracy:.1%} errors; eigenfaces {1 - plain.accuracy:.1%}")
    judge("  Our errors over theirs", (1 - ours.accuracy) / (1 - plain.accuracy), most=0.5)


def strangers(faces: FaceSet, what: str, seeds: int = 20) -> None:
    named, let_in = [], []
    for seed in range(SEED, SEED + seeds):
        known, new = photos.demonstration(faces, seed)
        register = photos.Register.enroll(facepca.make_recognizer("recommended"), known, seed=seed)
        found = photos.outcomes(register.identify(new), new.subjects, known.people)
        named.append(found["known_named_rightly"].accuracy)
        let_in.append(found["strangers_named"].accuracy)
    print(f"{what}, {len(known.people)} people enrolled, {seeds} seeds. Strangers named in each:")
    print(
        *(f"{share:.1%}" for share in sorted(let_in)), f"The least named rightly: {min(named):.1%}"
    )
    judge("  Known and named rightly", float(np.mean(named)), least=0.85)
    judge("  Strangers given a name", float(np.mean(let_in)), most=0.02)


def few_images(faces: FaceSet, what: str, people: int, each: int, draws: int = 20) -> None:
    """So many people with so many images each are known. Every other image is tested."""
    rates = []
    for seed in range(SEED, SEED + draws):
        rng, albums = np.random.default_rng(seed), list(faces.by_subject.values())
        drawn = [rng.permutation(albums[n])[:each] for n in rng.permutation(len(albums))[:people]]
        chosen = np.isin(np.arange(len(faces)), drawn)
        known, new = faces[chosen], faces[~chosen]
        register = photos.Register.enroll(facepca.make_recognizer("recommended"), known, seed=seed)
        found = photos.outcomes(register.identify(new), new.subjects, known.people)
        rates.append([found[kind].accuracy for kind in ("known_named_rightly", "strangers_named")])
    named, let_in = np.transpose(rates)
    print(f"{what}, {people} people of {each} images. Worst: {named.min():.1%}, {let_in.max():.1%}")
    judge("  Known and named rightly", named.mean(), least=0.7)
    judge("  Strangers given a name", let_in.mean(), most=0.035)


def one_frontal_light(folder: Path) -> None:
    faces = facepca.load_faces(folder)
    frontal = faces.choose("*A+000E+00*")
    for name in ("patches", "lbp", "tan_triggs", *RIVALS):
        known, lit = faces[frontal], faces[~frontal]
        found = studies.match(facepca.make_recognizer(name), known, known, lit)
        print(f"Yale B, {len(known)} people, one frontal image, {name}: {found}")


def one_image_and_a_smile(folder: Path) -> None:
    faces = facepca.load_faces(folder, pattern=r"(?P<subject>\d+)(?P<look>[ab])\.jpg$")
    known, smiling = (faces[faces.conditions["look"] == look] for look in "ab")
    for name in ("patches", "lbp", "tan_triggs", "eigenfaces_euclidean", *RIVALS):
        found = studies.match(facepca.make_recognizer(name), known, known, smiling)
        print(f"FEI, {faces.shape}, {name}: {found}, {np.round(found.interval, 3)}")


def main(data: Path | None = None) -> None:
    orl = facepca.load_faces()
    by_training_size(orl, "ORL", (0.926, 0.969, 0.99))
    by_training_size(facepca.load_faces(size="16x20"), "ORL at 16×20", (0.894, 0.958, 0.9895))
    if archive := cmu_archive():
        cmu = facepca.load_faces(archive, include="*_2.pgm")
        by_training_size(cmu, "CMU at 64×60", (0.949, 0.972, 0.984))
        strangers(cmu, "CMU at 64×60")
        strangers(facepca.load_faces(archive, crop=True), "CMU with crop")
    if data and (data / "jaffe").is_dir():
        strangers(jaffe := facepca.load_faces(data / "jaffe", crop="auto"), "JAFFE")
        few_images(jaffe, "JAFFE", 7, 3)
    if data and (data / "CroppedYale").is_dir():
        one_frontal_light(data / "CroppedYale")
    if data and (data / "fei").is_dir():
        one_image_and_a_smile(data / "fei")
    halves = [roles.of(orl) for roles in studies.random_splits(orl, 5, 5, SEED)]
    lit = [(known, studies.disturb(test, "side lighting", 0.9, SEED)) for known, _, test in halves]
    error_ratio("Side lighting of ±90%", lit)
    error_ratio("A thousand people", [crowd(1000, SEED)])
    strangers(orl, "ORL")
    few_images(orl, "ORL", 30, 1)
