import json
from pathlib import Path

import click

from ccf.cli import options
from ccf.site import open_database


@click.command()
@click.argument("name")
@options.output
def report(name: str, output: Path) -> None:
    """Write the study report: should people, the model, or both do this job?

    The file is one HTML page that needs nothing else, or the figures alone if its name ends in .json.
    """
    if (suffix := output.suffix.lower()) not in (".html", ".htm", ".json"):
        raise click.UsageError(f"{output.name}: the name must end in .html or .json")
    open_database()
    from ccf.formats.writing import write_text
    from tasks.projects import find_project
    from workers.report.document import standalone
    from workers.report.figures import study_report

    found = study_report(find_project(name))
    write_text(output, [json.dumps(found, indent=2, ensure_ascii=False) if suffix == ".json" else standalone(found)])
    for question in found["questions"]:
        click.echo(f"{question['name']}: {question['verdict']['headline']}")


commands = [report]
