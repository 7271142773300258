"""The `pulab` command. A subcommand imports what it needs only when it runs, so that each starts at once."""

import argparse
import os
import sys
from collections.abc import Sequence

from pulab.cli import diagnose, fit, power, predict, run, screen
from pulab.cli.terminal import AsFlags, printing_the_log
from pulab.errors import InputError


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    parser = argparse.ArgumentParser(prog="pulab", description="Learning from positive and unlabeled (PU) data.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (fit, predict, diagnose, run, screen, power):
        command.add_parser(commands)
    try:
        if arguments[1:] not in (["-h"], ["--help"]):
            run.hand_over(arguments)
        options = parser.parse_args(arguments)
        try:
            with printing_the_log():
                options.run(options)
        except InputError as error:
            raise error.spelled(AsFlags()) from None
        sys.stdout.flush()
    except InputError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as in `pulab test … | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        sys.exit(f"Error: {error}")
