"""Arguments that several commands share."""

from pathlib import Path

import click

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)

output = click.option("-o", "--output", type=OUTPUT, required=True, help="The file to write.")
encoding = click.option("--encoding", metavar="NAME", help="The input's encoding, such as gb18030.  [default: utf-8]")


def spare_inputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Refuses to write over a file that the same command reads."""
    read = {path.resolve() for path in inputs if path}
    for path in outputs:
        if path and path.resolve() in read:
            raise click.UsageError(f"{path} is an input of this command; write to another file")
