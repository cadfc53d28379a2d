"""Paged attention drops the mask, so it must get each window, and must not be made where it would be wrong."""

from unittest.mock import patch

import pytest

from mo.back.decoder.paging import PAGING_DROPS_MASK
from mo.targets.quirk import Quirk
from unit_tests.language.decoders import LAYERS, grouped, plain
from unit_tests.language.running import assert_generates_alike, paged_windows
from unit_tests.support import Converted

UNFIT = {
    "chunks": {"masks": ("causal", "chunked")},
    "long chunks": {"masks": ("causal", "chunked"), "window": 8192},
    "a window and the first token": {"masks": ("anchored", "causal")},
    "a window too long to probe": {"masks": ("windowed", "causal"), "window": 1 << 20},
    "a bias by distance": {"slope": 0.5},
    "positions from the cache": {"positions": "learned"},
}


def without_the_workaround(model):
    affects = Quirk.affects
    with patch.object(Quirk, "affects", lambda quirk, target: quirk != PAGING_DROPS_MASK and affects(quirk, target)):
        return Converted(model, stateful=True)


@pytest.mark.parametrize("window", [1, 5, 4096])
def test_each_layer_gets_its_window(window):
    model = plain(masks=("windowed", "causal"), window=window)
    converted = Converted(model, stateful=True)
    assert assert_generates_alike(converted) == LAYERS
    assert paged_windows(converted) == [window, 0]
    assert paged_windows(without_the_workaround(model)) == [0, 0]


def test_group_query_attention_gets_its_window():
    assert paged_windows(Converted(grouped(local_window_size=7), stateful=True)) == [7, 7]


def test_a_release_that_misses_windows_gets_no_paged_attention():
    assert paged_windows(Converted(grouped(local_window_size=7), stateful=True, target_runtime="2024.6")) is None


@pytest.mark.parametrize("kind", UNFIT)
def test_what_paged_attention_would_get_wrong_is_kept_from_it(kind):
    converted = Converted(plain(**UNFIT[kind]), stateful=True)
    assert assert_generates_alike(converted, padding=slice(0)) == LAYERS
    assert paged_windows(converted) is None
    assert any("without paged attention" in note.message for note in converted.ir.graph.context.notes)


def test_the_runtime_would_page_any_mask():
    model = grouped(causal=0)
    assert paged_windows(without_the_workaround(model)) == [0, 0]
    assert paged_windows(Converted(model, stateful=True)) is None
