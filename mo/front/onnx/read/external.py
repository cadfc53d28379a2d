"""Finds the file that holds a tensor's external data. A model must not make us copy any other file of the user's."""

from __future__ import annotations

import posixpath
import re
from pathlib import Path, PureWindowsPath

from mo.core.errors import InvalidModelError

_BLOBS = "blobs"


def external_path(model: Path, location: str) -> Path:
    relative = posixpath.normpath(location.replace("\\", "/"))
    if relative.partition("/")[0] not in (".", "..") and not PureWindowsPath(location).root and "\0" not in location:
        path = model.parent / location.replace("\\", "/")  # behind a link, `..` leads elsewhere than its text says
        path = path if path.is_file() else model.parent / relative
        if not path.is_file():
            raise InvalidModelError(
                f"The external data '{location}' is missing from '{model.parent}'",
                "Put that file beside the model",
            )
        if _belongs_to(model, path.resolve()):
            return path
    raise InvalidModelError(
        f"The external data '{location}' lies outside the model's folder",
        "Save the model with its data beside it, under a relative name",
    )


def _belongs_to(model: Path, data: Path) -> bool:
    """It lies in the model's folder, or where the model's own link leads."""
    if not model.is_symlink():
        return data.is_relative_to(model.parent.resolve())
    linked, real = (model.parent / model.readlink()).parent.resolve(), model.resolve().parent
    if any(map(data.is_relative_to, (model.parent.resolve(), real))):
        return True
    # In the Hugging Face cache, a snapshot links to REPOSITORY/blobs/, which may link on to a shared blobs/<2 hex>/.
    if linked.name == _BLOBS and (data.parent == linked or _store_of(data.parent) == linked.parent.parent / _BLOBS):
        return True
    return (store := _store_of(real)) is not None and store == _store_of(data.parent)


def _store_of(folder: Path) -> Path | None:
    return folder.parent if folder.parent.name == _BLOBS and re.fullmatch("[0-9a-f]{2}", folder.name) else None
