"""`facepca crop`: the faces of photographs as image files, ready to join a set."""

from pathlib import Path

import click

from facepca.base import InputError, count


@click.command()
@click.argument("photos")
@click.option("--out", type=Path, metavar="DIR", required=True, help="Where to write the faces.")
@click.option("--size", metavar="WxH", help="The size of each face [92x112].")
@click.option("--like", metavar="SOURCE", help="Frame and size them as this set's, or as 'orl'.")
def crop(photos: str, out: Path, size: str | None, like: str | None) -> None:
    """Write the largest face of each photograph in PHOTOS as a grey PNG, keeping the folders.

    No file is replaced, and no EXIF data is copied.
    """
    from PIL import Image

    from facepca.photos import Framing, anchors, read_photos
    from facepca.runner.folder import make_ignored
    from facepca.sources.geometry import DEFAULT_FRAME, parse_size
    from facepca.sources.images import load_images
    from facepca.sources.paths import existing_path

    if (out := out.expanduser()).resolve().is_relative_to(existing_path(photos).resolve()):
        raise InputError("--out lies inside the photographs. Choose a folder beside them.")
    frame = parse_size(size or DEFAULT_FRAME)
    framing = Framing(frame, anchors(frame), faded=True)
    if like:
        is_orl = like.lower() == "orl" and not Path(like).exists()
        framing = Framing.of(load_images(None if is_orl else like, size=size))
    targets, written = set[Path](), 0
    for cut, *others in map(framing.faces_in, read_photos(photos)):
        named = out.joinpath(*(part for part in cut.name.split("/") if part != ".."))
        target = named.with_suffix(".png")
        target = named.with_name(f"{named.name}.png") if target in targets else target
        note = cut.problem or (others and f"it shows {len(others) + 1} faces; this is the largest")
        if cut.face is not None:
            targets.add(target)
            if target.exists():
                note = f"{target} exists, and was left as it is"
            else:
                make_ignored(out)
                target.parent.mkdir(parents=True, exist_ok=True)
                Image.fromarray(cut.face.round().astype("uint8")).save(target)
                written += 1
        if note:
            click.echo(f"{cut.name}: {note}.")
    if not targets:
        raise InputError("No face was found, so nothing was written.")
    click.echo("Wrote {} of {}x{} pixels to {}.".format(count(written, "face"), *framing.size, out))
