"""The `automl` command as a process of its own."""

import atexit
import gc
import sys


def _spare_imports_from_collection() -> None:
    """The collector would walk all that is imported many times over: a third of a short command."""
    n_modules = 0

    def freeze_after_imports(phase: str, _: dict[str, int]) -> None:
        nonlocal n_modules
        if phase == "stop" and len(sys.modules) > n_modules:
            n_modules = len(sys.modules)
            gc.freeze()

    gc.set_threshold(5000)
    gc.callbacks.append(freeze_after_imports)
    atexit.register(gc.freeze)


def run() -> None:
    _spare_imports_from_collection()
    from automl.cli import main

    main()


if __name__ == "__main__":
    run()
