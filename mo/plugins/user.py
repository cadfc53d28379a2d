"""Loads one of the user's extensions, and makes its faults name its own file and line."""

from __future__ import annotations

import functools
import inspect
import traceback
import weakref
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, UnionType
from typing import Any

from mo.core.discover import definitions
from mo.core.errors import ConversionError, InternalError, UsageError
from mo.front.onnx.handler import Handler, handlers_in
from mo.graph.node import Node, Value
from mo.graph.op import Op
from mo.plugins.package import PrivatePackage
from mo.rewrite.rule import Rule

_GUIDE = "docs/extensions.md"


def load_extension(extension: object, owner: object) -> tuple[list[Handler], list[Rule]]:
    """From a path, a module, or one marked function. What is imported is forgotten along with `owner`."""
    if isinstance(extension, str):
        members = definitions(_import(extension, owner))
    else:
        members = definitions([extension]) if isinstance(extension, ModuleType) else [extension]
    handlers, rules = handlers_in(members), [member for member in members if isinstance(member, Rule)]
    if not (handlers or rules or isinstance(extension, Op)):
        raise UsageError(
            f"--extensions: {getattr(extension, '__name__', extension)!r} defines no extractor and no rewrite",
            f"Mark a function with @extractor or @rule from mo.extend, as {_GUIDE} shows",
        )
    for handler in handlers:
        if not isinstance(handler.op, str) or not isinstance(handler.since, int):
            raise _misused(handler.function, '@extractor("OpType", since=1)')
    for rule in rules:
        if not rule.roots or not all(isinstance(root, Op) for root in rule.roots):
            raise _misused(rule.function, "@rule(ops.add)")
    return [handler.surrounded(_guarded_extractor) for handler in handlers], list(map(_guarded_rule, rules))


def _import(location: str, owner: object) -> list[ModuleType]:
    path = Path(location).expanduser().absolute()
    if path.is_dir():
        folder, files = path, sorted(file for file in path.rglob("*.py") if _is_public(file.relative_to(path)))
    elif path.is_file() and path.suffix == ".py":
        folder, files = path.parent, [path]
    else:
        problem = "is not a Python file" if path.exists() else "does not exist"
        raise UsageError(f"--extensions: '{location}' {problem}", "Give a folder of Python files, or one .py file")
    package = PrivatePackage(folder)
    weakref.finalize(owner, package.close)
    try:
        modules = [package.open(run_init=path.is_dir() or path.name == "__init__.py"), *map(package.load, files)]
    except (Exception, SystemExit) as error:
        package.close()
        cause = f"The extension '{location}' cannot be loaded: {_describe(error, folder)}"
        raise InternalError(cause, _import_remedy(error, folder)) from error
    return list(dict.fromkeys(modules))


def _is_public(file: Path) -> bool:
    return not any(part.startswith((".", "_")) and part != "__init__.py" for part in file.parts)


def _import_remedy(error: BaseException, folder: Path) -> str:
    missing = (error.name or "") if isinstance(error, ImportError) else ""
    if missing.partition(".")[0] in ("mo", "extensions") or missing.startswith("openvino.tools"):
        return f"Import only from mo.extend; {_GUIDE} shows how to port an extension of Model Optimizer"
    if missing and any(folder.rglob(f"{missing}.py")):
        return f"Import the extension's own files relatively, as in 'from . import {missing}'"
    return "Correct the extension; --log_level DEBUG shows the traceback"


def _describe(error: BaseException, source: Path) -> str:
    """The exception, and the last line of the user's files that it passed."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    detail = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        places, detail = [*places, (error.filename, error.lineno or 1)], error.msg
    own = [f" ('{file}', line {line})" for file, line in places if Path(file).is_relative_to(source)]
    return f"{type(error).__name__}: {detail}{own[-1] if own else ''}"


def _misused(function: Callable[..., Any], example: str) -> UsageError:
    return UsageError(f"--extensions: the decorator of '{function.__name__}' has wrong arguments", f"Write {example}")


def _guarded(function: Callable[..., Any], /, *operands: Any, **attributes: Any) -> Any:
    try:
        return function(*operands, **attributes)
    except ConversionError:
        raise
    except (Exception, SystemExit) as error:
        detail = _describe(error, Path(inspect.getfile(inspect.unwrap(function))))
        raise InternalError(
            f"The extension's function '{function.__name__}' failed: {detail}", "--log_level DEBUG shows the traceback"
        ) from error


def _guarded_extractor(function: Callable[..., Any], /, *inputs: Any, **attributes: Any) -> Any:
    """A None would pass for an omitted operand further on."""
    return _checked(_guarded(function, *inputs, **attributes), function, Value)


def _guarded_rule(rule: Rule) -> Rule:
    @functools.wraps(rule.function)
    def function(node: Node) -> Any:
        return _checked(_guarded(rule.function, node), rule.function, Value | None)

    return Rule(function, rule.roots, rule.slot)


def _checked(result: object, function: Callable[..., Any], allowed: type | UnionType) -> Any:
    for item in result if isinstance(result, list | tuple) else [result]:
        if not isinstance(item, allowed):
            found = "None" if item is None else f"a {type(item).__name__}"
            raise InternalError(
                f"The extension's function '{function.__name__}' returned {found}, not a value",
                "Return what the functions of ops give; ops.const makes a value of an array",
            )
    return result
