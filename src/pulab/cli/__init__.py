"""The `pulab` command. A subcommand imports what it needs only when it runs, so that each starts at once."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

import pulab
from pulab._support.files import is_disk_full
from pulab.cli import answer, audit, diagnose, fit, merge, next, power, predict, run, schema, screen, verify
from pulab.cli.terminal import AsFlags, exiting_on_signals, printing_the_log, silence
from pulab.errors import InputError


class PrintVersion(argparse.Action):
    """The action of `--version`. argparse's own action would look the version up at every start."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(f"pulab {pulab.__version__}")
        parser.exit()


def make_parser() -> argparse.ArgumentParser:
    """Declare every command and flag. The manual's page of commands is generated from the result."""
    parser = argparse.ArgumentParser(prog="pulab", description="Learning from positive and unlabeled (PU) data.")
    parser.add_argument("--version", action=PrintVersion, nargs=0, help="print pulab's version")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (fit, audit, next, answer, predict, diagnose, run, merge, verify, screen, power, schema):
        command.add_parser(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack π, or the letters of a column's name
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = make_parser()
    try:
        if arguments[1:] not in (["-h"], ["--help"]):
            run.hand_over(arguments)
        options = parser.parse_args(arguments)
        try:
            with printing_the_log(getattr(options, "show_columns", False)), exiting_on_signals():
                options.run(options)
        except InputError as error:
            raise error.spelled(AsFlags()) from None
        sys.stdout.flush()
    except InputError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as in `pulab test … | head`
        silence(sys.stdout)
    except MemoryError:
        sys.exit("Error: out of memory; use fewer rows or columns, or more memory")
    except OSError as error:
        if is_disk_full(error) and error.errno and error.filename:
            sys.exit(f"Error: cannot write {error.filename} ({os.strerror(error.errno)}); name a place with more room")
        sys.exit(f"Error: {error}")
