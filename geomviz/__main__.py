"""The `geomviz` process. It imports next to nothing before it can take a Ctrl+C."""

import gc
import os
import signal
import sys

_INTERRUPTED, _CRASHED = 130, 3


def main() -> None:
    interruptions = []

    def interrupt(number: int, _frame: object) -> None:
        interruptions.append(number)
        raise KeyboardInterrupt

    try:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, interrupt)
        # There is little linear algebra, and starting BLAS's threads is a tenth of a quick command's time.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        gc.set_threshold(200_000)  # Searching for cycles among the imports' objects is another tenth.
        from geomviz.cli import streams

        streams.prepare()
        from geomviz.cli.main import run

        status = run(sys.argv[1:])
    except BaseException as error:
        # An interrupted import may raise anything. Python would give a crash the status of a failed check.
        status = _INTERRUPTED if interruptions or isinstance(error, KeyboardInterrupt) else _CRASHED
        if status == _CRASHED:
            sys.excepthook(type(error), error, error.__traceback__)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # A full disk. `run` has said so, and Python would at exit, with a status of its own.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # or the interpreter would search all objects once more as it ends
    sys.exit(status)


if __name__ == "__main__":
    main()
