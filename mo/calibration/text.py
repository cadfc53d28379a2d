"""A text file as samples for a language model: windows of its tokens."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from mo.calibration.data import Samples, fitting_size
from mo.core.dtype import BY_NAME, Array
from mo.core.errors import UsageError
from mo.front.interface import InputBinding
from mo.options.grammar.shapes import Range

_MAX_CHARACTERS = 1 << 21  # far more than is used
_WINDOWS, _WANTED_SAMPLES = (128, 64, 32), 32  # tokens in a sample; a short text is cut finer
_IDS = "input_ids"


class Text(Samples):
    def __init__(self, place: Path, inputs: Sequence[InputBinding], tokenizer: Path | None) -> None:
        super().__init__(place, inputs)
        if tokenizer is None or not tokenizer.is_file():
            where = f"'{tokenizer}' does not exist" if tokenizer else "the model has no folder to find one in"
            raise UsageError(
                f"--calibration '{place}' is taken for text, which needs a tokenizer, but {where}",
                "Put the model's tokenizer.json beside it, name its folder with --tokenizer, or give .npz data",
            )
        self._tokenizer = tokenizer
        self._ids = next((x for x in inputs if x.name == _IDS), inputs[0])
        if len(self._ids.shape) != 2 or not BY_NAME[self._ids.type].is_integer:
            raise UsageError(f"--calibration '{place}' is text, but the model takes no {_IDS}", "Give .npz data")
        self._feeds([0])

    def __len__(self) -> int:
        return len(self._windows)

    def __getitem__(self, number: int) -> dict[str, Array]:
        return self._checked(self._feeds(self._windows[number]), self.place)

    @cached_property
    def _windows(self) -> list[list[int]]:
        """Each with the special tokens that the tokenizer puts around a text."""
        from tokenizers import Tokenizer

        if not hasattr(Tokenizer, "encode"):
            raise UsageError("Calibrating on text needs tokenizers before 1.0", "Run: pip install 'tokenizers<1'")
        try:
            with self.place.open(encoding="utf-8-sig") as file:
                text = file.read(_MAX_CHARACTERS)
        except (OSError, UnicodeError) as error:
            raise UsageError(f"--calibration: cannot read '{self.place}': {error}", "Save it as UTF-8 text") from None
        try:
            tokenizer = Tokenizer.from_file(str(self._tokenizer))
        except Exception as error:  # it raises nothing more exact
            raise UsageError(f"Cannot read the tokenizer '{self._tokenizer}': {error}", "Download it again") from None
        tokenizer.no_padding()
        tokenizer.no_truncation()
        whole = tokenizer.encode(text, add_special_tokens=False)
        wanted = next((size for size in _WINDOWS if len(whole) >= size * _WANTED_SAMPLES), _WINDOWS[-1])
        length = fitting_size(self._ids.shape[1], wanted)
        whole.truncate(max(1, length - tokenizer.num_special_tokens_to_add(False)))
        first = tokenizer.post_process(whole)
        if not (windows := [part.ids for part in (first, *first.overflowing) if len(part) == length]):
            raise UsageError(f"--calibration '{self.place}' has fewer than {length} tokens", "Give some pages of text")
        return windows

    def _feeds(self, ids: Sequence[int]) -> dict[str, Array]:
        rows = np.tile(ids, (fitting_size(self._ids.shape[0], 1), 1))
        known = {
            "attention_mask": np.ones_like(rows),
            "token_type_ids": np.zeros_like(rows),
            "position_ids": np.broadcast_to(np.arange(len(ids)), rows.shape),
            self._ids.name: rows,
        }
        return {x.name: known[x.name] if x.name in known else self._empty_cache(x, len(rows)) for x in self.inputs}

    def _empty_cache(self, cache: InputBinding, batch: int) -> Array:
        sizes = cache.shape[1:]
        if "past" not in cache.name or sum(isinstance(size, Range) for size in sizes) != 1:
            raise UsageError(
                f"--calibration '{self.place}' is text, which gives no value for the input '{cache.name}'",
                "If that is a cache, convert with --stateful; otherwise give .npz data",
            )
        return np.zeros((batch, *(fitting_size(size, 0) for size in sizes)))
