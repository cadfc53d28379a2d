"""A model with states is verified over several steps: a prompt, and the tokens that follow it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mo import ops
from mo.core.dtype import BY_NAME, Array
from mo.front.interface import InputBinding
from mo.options.grammar.shapes import Range

Tensors = Mapping[str, Array]
MASKS = ("attention_mask", "decoder_attention_mask")
BOOKKEEPING = (*MASKS, ops.POSITION_IDS, "cache_position", ops.BEAM_IDX)  # inputs that follow from the tokens
_LATER_TOKENS, _LATER_RUNS = 16, 2


class Steps(dict[str, Array]):
    """The inputs of the first inference, and those of the `later` ones on the same request."""

    def __init__(self, first: Tensors, tokens: str = "", laid_out: Collection[str] = ()) -> None:
        super().__init__(first)
        self.later: list[Tensors] = []
        self._tokens, self._laid_out = tokens, laid_out

    @property
    def all(self) -> list[Tensors]:
        return [dict(self), *self.later]

    def joined(self, results: Sequence[Tensors]) -> dict[str, Array]:
        """What has a row for each token becomes [1, all tokens but padding, ...]. Of the rest, the last step counts."""
        found = dict(results[-1])
        if self._tokens:
            kept = [self._is_token(feeds) for feeds in self.all]
            for name in found.keys() - self._laid_out:
                if all(step[name].shape[:2] == rows.shape for step, rows in zip(results, kept)):
                    parts = [step[name][rows] for step, rows in zip(results, kept)]
                    found[name] = np.concatenate(parts)[None] if len({x.shape[1:] for x in parts}) == 1 else found[name]
        return found

    def _is_token(self, feeds: Tensors) -> Array:
        batch, length = feeds[self._tokens].shape[:2]
        mask = next((feeds[name] for name in MASKS if name in feeds and feeds[name].ndim == 2), None)
        return np.ones((batch, length), bool) if mask is None else mask[:, -length:] != 0


@dataclass(frozen=True)
class Script:
    """Makes the inputs of each step. `tokens` is empty for a model that is no decoder: its inputs are repeated."""

    inputs: Mapping[str, InputBinding]  # those of the IR
    tokens: str
    pads_left: bool
    laid_out: frozenset[str]

    def begin(self, given: Tensors) -> Steps:
        if not self.tokens:
            return Steps(given)
        shape = given[self.tokens].shape[:2]
        mask = next((given[name] for name in MASKS if name in given and given[name].shape == shape), None)
        if mask is None:
            mask = np.ones(shape, np.int64)
            mask[1:, : shape[1] // 3 * self.pads_left] = 0
        return Steps({**given, **self._bookkeeping(mask, shape[1], np.arange(shape[0]))}, self.tokens, self.laid_out)

    def following(self, steps: Steps, outputs: list[Tensors]) -> Iterator[Tensors]:
        """Each step's inputs, once the last one's `outputs` are there. Every third step turns the sequences round."""
        feeds: Tensors = dict(steps)
        if not self.tokens:
            yield from [feeds] * _LATER_RUNS
            return
        batch, length = feeds[self.tokens].shape[:2]
        mask = next((feeds[name] for name in MASKS if name in feeds), np.ones((batch, length), np.int64))
        sizes = self.inputs[self.tokens].shape[1]
        length, random = max(sizes.lower, 1) if isinstance(sizes, Range) else length, np.random.default_rng(batch)
        for step in range(_LATER_TOKENS):
            rows = np.roll(np.arange(batch), int(step % 3 == 1 and ops.BEAM_IDX in self.inputs))
            new = _next_tokens(feeds[self.tokens], outputs[-1].get("logits"), length, random)
            feeds = {**feeds, self.tokens: new}
            feeds = {name: x[rows] if x.shape[:1] == (batch,) else x for name, x in feeds.items()}
            for name in {"token_type_ids"} & feeds.keys():
                feeds[name] = feeds[name][:, -length:]
            mask = np.concatenate([mask[rows], np.ones((batch, length), mask.dtype)], 1)
            feeds |= self._bookkeeping(mask, length, rows)
            yield feeds

    def _bookkeeping(self, mask: Array, length: int, rows: Array) -> dict[str, Array]:
        total = mask.shape[1]
        counts = np.cumsum(mask != 0, 1) if self.inputs.keys() & MASKS else np.indices(mask.shape)[1] + 1
        made = dict(zip(BOOKKEEPING, (mask, mask, (counts[:, -length:] - 1).clip(0), np.arange(total)[-length:], rows)))
        for name in made.keys() & self.inputs.keys():
            leading = [size if isinstance(size, int) else 1 for size in self.inputs[name].shape[: -made[name].ndim]]
            made[name] = np.tile(made[name], (*leading, *[1] * made[name].ndim))  # as for multimodal positions
        return {
            name: x.astype(BY_NAME[self.inputs[name].type].numpy) for name, x in made.items() if name in self.inputs
        }


def _next_tokens(last: Array, logits: Array | None, length: int, random: np.random.Generator) -> Array:
    """Drawn from the model's own predictions, so that it reads text of the kind that it knows."""
    shape = (len(last), length, *last.shape[2:])
    if last.dtype.kind == "f":
        return random.standard_normal(shape).astype(last.dtype)
    if logits is None or logits.ndim != 3 or last.ndim != 2 or len(logits) != len(last):
        return np.asarray(random.choice(last.reshape(-1), shape))
    noisy = logits[:, -1:].astype(np.float64) + random.gumbel(size=(len(last), length, logits.shape[2]))
    return np.asarray(noisy.argmax(2), last.dtype)
