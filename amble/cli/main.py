"""The entry point: it turns errors into one line and an exit status."""

import os
import sys
from typing import NoReturn

import typer

from amble.cli.commands import app
from amble.errors import InputError

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def _leave(status: int, message: str) -> NoReturn:
    print("amble:", *message.split(), file=sys.stderr)
    sys.exit(status)


def main() -> None:
    arguments = sys.argv[1:] or ["--help"]
    resumable = arguments[0] in ("evolve", "resume", "compare", "merge")
    hint = "; `amble resume` on its folder will finish it" if resumable else ""
    try:
        status = app(arguments, prog_name="amble", standalone_mode=False)
    except InputError as error:
        _leave(BAD_INPUT, str(error))
    except typer.TyperException as error:
        _leave(BAD_INPUT, error.format_message())
    except OSError as error:
        _leave(FAILED, f"{error}{hint}")
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    if status == INTERRUPTED:
        print(f"amble: interrupted{hint}", file=sys.stderr, flush=True)
        os._exit(INTERRUPTED)  # Files are closed by now; do not wait for trials in other threads.
    sys.exit(status)
