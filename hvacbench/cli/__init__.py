"""The command line: parse, call, print. Command modules import heavy things inside their functions."""

import sys

import typer

from hvacbench import __version__
from hvacbench.cli import check, diagnose, examples, init, ranking, run, saved, savings, setpoints, what_if
from hvacbench.cli.console import fail
from hvacbench.common import InputError, prepare_process

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(init.init)
app.command()(check.check)
app.command()(run.run)
app.command()(run.report)
app.command()(ranking.sensitivity)
app.command()(ranking.grey_relation)
app.command()(saved.fit)
app.command()(saved.predict)
app.command()(saved.update)
app.command()(saved.export)
app.command()(what_if.what_if)
app.command()(diagnose.diagnose)
app.command()(savings.savings)
app.command()(setpoints.setpoints)
app.command()(examples.examples)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hvacbench {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_print_version, is_eager=True, help="Show the version."),
) -> None:
    """From an HVAC trend log to an energy model you can defend."""


def main() -> None:
    prepare_process()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="hvacbench", windows_expand_args=False)  # It would expand a quoted --data "*.csv" too.
    except InputError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.filename or 'hvacbench'}: {error.strerror or error}. Check the path, and the free space.")
    finally:
        if parallel := sys.modules.get("hvacbench.common.parallel"):
            parallel.stop_workers()  # Or the exit would wait for one that is still starting.
