"""The `automl` command as a process of its own."""

import atexit
import gc
import sys


class _Freezer:
    """The collector would walk all that is imported many times over: a third of a short command.

    This hears of each import and finds nothing. A callback of the collector's would swallow Ctrl-C.
    """

    n_modules = 0

    def find_spec(self, *_: object) -> None:
        if len(sys.modules) > self.n_modules:  # an import that fails may be tried without end
            self.n_modules = len(sys.modules)
            gc.freeze()


def _spare_imports_from_collection() -> None:
    gc.set_threshold(5000)
    sys.meta_path.insert(0, _Freezer())
    atexit.register(gc.freeze)


def run() -> None:
    _spare_imports_from_collection()
    from automl.cli import main

    main()


if __name__ == "__main__":
    run()
