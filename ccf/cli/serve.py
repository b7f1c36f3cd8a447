from pkgutil import resolve_name

import click

from ccf.site import open_database

host = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
port = click.option(
    "--port", default=8000, type=click.IntRange(0, 65535), show_default=True, help="0 picks a free one."
)


@click.command()
@host
@port
def serve(host: str, port: int) -> None:
    """Run the web server and the background jobs."""
    open_database()
    from ccf.site import serve
    from ccf.site.home import link

    def announce() -> None:
        click.echo(f"CCF is at {link('/')}  (Ctrl-C stops it)")
        if path := resolve_name("tasks.accounts:first_owner_path")():
            click.echo(f"Nobody owns it yet. This link makes you the owner, and works once:\n  {link(path)}")

    serve.serve(serve.listen(host, port), announce)


commands = [serve]
