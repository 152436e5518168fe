"""The `facepca` command. Exit status: 0; 2 for bad input; 1 for anything else."""

import json
import shutil
import signal
from pathlib import Path
from typing import Any

import click

from facepca.base import InputError, count

# Each command imports what it needs, so that --help and refusals are quick.


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _BadInput(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except OSError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="facepca")
def main() -> None:
    """Reproducible notebooks on face recognition with eigenfaces."""


@main.command()
@click.argument("notebooks", nargs=-1, metavar="[NOTEBOOK]...")
@click.option("--data", metavar="SOURCE", help="A folder, archive, manifest, .npz or .mat [ORL].")
@click.option("--out", type=Path, metavar="DIR", help="Where to write [reports/<data name>].")
@click.option(
    "-p",
    "--parameter",
    "pairs",
    nargs=2,
    multiple=True,
    metavar="NAME VALUE",
    help="Set a parameter in each notebook that has it.",
)
def run(
    notebooks: tuple[str, ...], data: str | None, out: Path | None, pairs: list[tuple[str, str]]
) -> None:
    """Run notebooks and write their HTML reports.

    A NOTEBOOK is a name from `facepca list`, `all`, or the path of your own .ipynb file.
    Without one, the three experiments run.
    """
    from tqdm import tqdm

    from facepca.runner import batch
    from facepca.runner.execution import NotebookError

    given: dict[str, str] = {}
    for name, value in [*pairs, *([("data", data)] if data is not None else [])]:
        if given.setdefault(name, value) != value:
            raise InputError(f"{name} is given twice, as {given[name]!r} and {value!r}.")
    # Being terminated must end the kernels as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        index = batch.run(notebooks, given, out and out.expanduser(), tqdm.write)
    except NotebookError as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"Open {index}")


@main.command("list")
def list_notebooks() -> None:
    """Show the notebooks, their parameters and defaults."""
    from facepca.runner.catalog import shipped

    for notebook in shipped():
        click.echo(f"{click.style(notebook.name, bold=True)}: {notebook.title}")
        for name, (default, meaning) in notebook.parameters.items():
            click.echo(f"    {f'{name} = {default!r}':<30}  {meaning}".rstrip())
        click.echo()


@main.command()
@click.argument("source")
@click.option("--include", metavar="GLOB", help="Keep only the names that fit, as in '*_2.pgm'.")
@click.option("--pattern", metavar="REGEX", help="Read names with (?P<subject>...) and more.")
@click.option("--size", metavar="WxH", help="Resample to one size, as in 92x112.")
@click.option("--crop", is_flag=True, help="Cut the main face out of each photograph.")
@click.option("--json", "as_json", is_flag=True, help="Print every detail as JSON.")
def inspect(source: str, as_json: bool, **options: Any) -> None:
    """Say what the loader understands of SOURCE, and what it skips."""
    from facepca.sources.account import account, in_words
    from facepca.sources.loading import load_faces

    facts = account(load_faces(source, **options))
    click.echo(json.dumps(facts, indent=1) if as_json else "\n".join(in_words(facts, 20)))


@main.command()
@click.argument("folder", type=Path, metavar="DIR")
def init(folder: Path) -> None:
    """Copy the notebooks to DIR, to edit them. Nothing is overwritten."""
    from facepca.runner.catalog import shipped

    folder = folder.expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    if not any(folder.iterdir()):
        # JupyterLab saves outputs, and so faces, into the notebooks.
        (folder / ".gitignore").write_text("*\n")
    copied = 0
    for notebook in shipped():
        target = folder / notebook.path.name
        if target.exists() or target.is_symlink():
            click.echo(f"Kept {target}, which is already there")
        else:
            shutil.copyfile(notebook.path, target)
            copied += 1
    click.echo(f"Copied {count(copied, 'notebook')} to {folder}")
