"""Tunes a process that exists only to run the command line. The Python API never does any of this."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType
from typing import NoReturn

_NUMPY_DOCSTRINGS = ("numpy._core._add_newdocs", "numpy._core._add_newdocs_scalars")
# Libraries import these, but no usual conversion calls them. Together they are a tenth of the start.
_SELDOM_USED = (
    "calendar", "ctypes", "google.protobuf.internal.python_message", "ipaddress", "pickle", "platform", "shlex",
    "textwrap", "tokenize",
)  # fmt: skip
_GRAPH_CLASS = "networkx.classes.multidigraph"


def tune_process() -> None:
    _keep_blas_from_starting_threads()
    gc.disable()  # a conversion frees almost nothing, so collecting is wasted work
    _make_malloc_reuse_chunks()
    if "numpy" not in sys.modules:
        _skip_numpys_docstrings()
        _import_at_first_use("numpy._typing", NDArray=list)  # which `numpy.linalg` wants only for annotations
    _import_at_first_use("gettext", gettext=str, ngettext=_in_english)  # argparse has no translations to look for
    for name in _SELDOM_USED:
        _import_at_first_use(name)
    if "networkx" not in sys.modules:
        _import_only_the_graph_class()


def skip_teardown() -> Callable[[int], NoReturn]:
    """Returns the function to exit with. Threads and later exit handlers finish, but modules are not taken apart."""
    statuses: list[int] = []

    @atexit.register
    def end() -> None:
        if statuses and "mo.plugins.user" not in sys.modules:  # an extension may leave its files to the teardown
            with suppress(OSError, ValueError):
                for stream in filter(None, (sys.stdout, sys.stderr)):
                    stream.flush()
            os._exit(*statuses)

    def leave(status: int) -> NoReturn:
        statuses.append(status)
        gc.freeze()  # or a teardown would walk the whole graph
        sys.exit(status)

    return leave


def _keep_blas_from_starting_threads() -> None:
    """That takes longer than all our arithmetic."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _make_malloc_reuse_chunks() -> None:
    """Once glibc has seen a block of this size freed, it no longer maps each smaller one anew."""
    bytes(16 << 20)


def _skip_numpys_docstrings() -> None:
    """These modules only attach help texts to NumPy's compiled functions, which takes a sixth of its import."""
    for name in _NUMPY_DOCSTRINGS:
        sys.modules[name] = ModuleType(name)


def _in_english(singular: str, plural: str, count: int) -> str:
    return singular if count == 1 else plural


def _import_at_first_use(name: str, **meanwhile: object) -> None:
    """`importlib.util.LazyLoader` would not do: before Python 3.13, a second `import` already loads the module."""
    stand_in = ModuleType(name)

    def attribute(wanted: str) -> object:
        if wanted == "__path__" and meanwhile:  # `from ... import` asks for it
            raise AttributeError(wanted)
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        meanwhile.clear()
        vars(stand_in).update(vars(module := import_module(name)))  # `from ... import *` reads these
        return getattr(module, wanted)

    vars(stand_in).update(meanwhile, __getattr__=attribute)
    sys.modules.setdefault(name, stand_in)


def _import_only_the_graph_class() -> None:
    """networkx's own `__init__` imports all its algorithms, which is a third of a small conversion's time.

    The class is imported under bare stand-ins for its packages, which then go away: whoever imports
    networkx afterwards gets all of it. Should a later networkx not allow this, it is imported as usual.
    """
    if (spec := PathFinder.find_spec("networkx")) is None or spec.origin is None:
        return
    folder = os.path.dirname(spec.origin)
    for name, path in (("networkx", folder), ("networkx.classes", os.path.join(folder, "classes"))):
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [path]
    stand_in = vars(sys.modules["networkx"])
    try:
        stand_in.update(
            NetworkXError=import_module("networkx.exception").NetworkXError,
            # No other backend is dispatched to, and so there is no cache of converted graphs.
            _dispatchable=lambda function=None, **_: function or (lambda function: function),
            _clear_cache=lambda graph: None,
        )
        import_module(_GRAPH_CLASS).MultiDiGraph().add_edge(0, 1)
        import_module("mo.core.network")
    except (ImportError, AttributeError, TypeError):
        pass
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "networkx"]:
            del sys.modules[name]
        # Methods such as `subgraph` look up the rest of networkx when they are called.
        stand_in["__getattr__"] = lambda name: getattr(import_module("networkx"), name)
