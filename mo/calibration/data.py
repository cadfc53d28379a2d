"""What `--calibration` names, as numbered samples. They are plain data until a child process reads them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mo.core.dtype import Array
from mo.core.errors import UsageError, did_you_mean
from mo.front.interface import InputBinding
from mo.ops import BEAM_IDX
from mo.options.grammar.shapes import Range, Size, format_sizes
from mo.pipeline import Progress
from mo.verification.feeds import checked, ir_shape, read_inputs


class Samples:
    """Each is a value for every input of the IR."""

    def __init__(self, place: Path, inputs: Sequence[InputBinding]) -> None:
        self.place, self.inputs = place, inputs

    def __len__(self) -> int:
        raise NotImplementedError

    def __getitem__(self, number: int) -> dict[str, Array]:
        raise NotImplementedError

    def check(self, numbers: Iterable[int]) -> None:
        """So that a bad one shows now, and not after minutes."""
        for number in numbers:
            self[number]

    def _checked(self, arrays: Mapping[str, Array], source: Path) -> dict[str, Array]:
        self._require_names(arrays, source)
        try:
            feeds = checked(arrays, self.inputs)
        except UsageError as error:
            raise UsageError(f"--calibration '{source}': {error.message}", error.remedy) from None
        for name, array in feeds.items():
            if array.dtype.kind == "f" and np.isnan(array).any():
                raise UsageError(f"--calibration '{source}': the values for '{name}' hold NaN", "Mend or drop them")
        return feeds

    def _require_names(self, arrays: Mapping[str, Array], source: Path) -> None:
        for binding in self.inputs:
            if binding.name not in arrays and binding.alias not in arrays:
                raise UsageError(
                    f"--calibration '{source}' has no array for the input '{binding.name}'",
                    did_you_mean(binding.name, arrays) or f"It has: {', '.join(arrays) or 'nothing'}",
                )


class StackedArrays(Samples):
    """One .npz, whose arrays have one more leading axis than the inputs."""

    def __len__(self) -> int:
        return len(next(iter(self._arrays.values())))

    def __getitem__(self, number: int) -> dict[str, Array]:
        return self._checked({name: np.asarray(array[number]) for name, array in self._arrays.items()}, self.place)

    @cached_property
    def _arrays(self) -> dict[str, Array]:
        self._require_names(given := read_inputs(self.place), self.place)
        arrays = {x.name: given[x.name if x.name in given else x.alias] for x in self.inputs}
        for binding in self.inputs:
            if (array := arrays[binding.name]).ndim != len(shape := ir_shape(binding)) + 1:
                raise UsageError(
                    f"--calibration '{self.place}': the array for '{binding.name}' has the shape {list(array.shape)}, "
                    f"but needs an axis for the samples in front of the input's {format_sizes(shape)}",
                    "Join whole inputs with numpy.stack; array[:, None] makes each row a batch of one",
                )
        if len({len(array) for array in arrays.values()}) > 1:
            counts = ", ".join(f"{len(array)} for '{name}'" for name, array in arrays.items())
            raise UsageError(f"--calibration '{self.place}' has unequal numbers of samples: {counts}")
        return arrays


class ArrayFiles(Samples):
    """A folder with one .npz for each sample."""

    def __init__(self, place: Path, inputs: Sequence[InputBinding], files: Sequence[Path]) -> None:
        super().__init__(place, inputs)
        self._files = files

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, number: int) -> dict[str, Array]:
        return self._checked(read_inputs(self._files[number]), self._files[number])


class Feed:
    """Some samples for NNCF, which goes through them up to `rounds` times. Each is this `share` of the work."""

    def __init__(
        self, samples: Samples, numbers: Sequence[int], model: Any, progress: Progress, share: float, rounds: int = 1
    ) -> None:
        self._samples, self._numbers, self._progress = samples, numbers, progress
        self._share, self._rounds, self._fed = share, rounds, 0
        self._has_beams = any(BEAM_IDX in port.get_names() for port in model.inputs)

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[dict[str, Array]]:
        for number in self._numbers:
            self._fed += 1
            self._progress("calibrate", self._share * min(self._fed / len(self), self._rounds))
            feeds = self._samples[number]
            batch = len(next(iter(feeds.values()))) if self._has_beams else 0
            yield {BEAM_IDX: np.arange(batch, dtype=np.int32)} | feeds if batch else feeds


def fitting_size(size: Size, wanted: int) -> int:
    """The nearest to `wanted` that an axis takes."""
    if not isinstance(size, Range):
        return size
    return max(min(wanted, size.upper or wanted), size.lower)


def spread(count: int, most: int) -> list[int]:
    """At most so many numbers below `count`, from all over: data is often sorted by class."""
    return list(range(count)) if count <= most else [number * count // most for number in range(most)]
