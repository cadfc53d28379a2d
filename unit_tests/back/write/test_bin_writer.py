import io
import os
import threading

import numpy as np
import pytest

from mo.back.write.bin_writer import write_bin
from mo.back.write.layout import BinLayout
from mo.core import parallel
from mo.core.dtype import f32
from mo.core.parallel import Piece, run_pieces
from mo.core.storage import FileStorage
from mo.core.tensor import ArrayTensor, LazyTensor, StoredTensor
from unit_tests.support import normal


def test_equal_bytes_share_a_place_and_look_alikes_do_not():
    values = normal(5000)
    late_difference = np.append(values[:-1], np.float32(9))
    arrays = [np.uint8([1]), values, late_difference, values.reshape(50, 100), late_difference.copy()]
    tensors = list(map(ArrayTensor, arrays))
    layout, file = BinLayout(tensors), io.BytesIO()
    write_bin(layout, file)
    assert [layout.offsets[tensor] for tensor in tensors] == [0, 4, 20004, 4, 20004]
    assert file.getvalue() == b"\1\0\0\0" + values.tobytes() + late_difference.tobytes()


@pytest.mark.parametrize("has_pread", [True, False])
def test_file_ranges_are_copied(tmp_path, monkeypatch, has_pread):
    if not has_pread:
        monkeypatch.delattr(os, "pread", raising=False)
    large, small = normal(300_000), normal(3)
    (tmp_path / "source").write_bytes(b"odd" + large.tobytes())
    stored = StoredTensor(f32, large.shape, FileStorage(tmp_path / "source"), 3)
    with (tmp_path / "out").open("wb") as file:
        write_bin(BinLayout([ArrayTensor(small), stored, ArrayTensor(-small)]), file)
    assert (tmp_path / "out").read_bytes() == small.tobytes() + large.tobytes() + (-small).tobytes()


def test_two_threads_write_every_piece_in_its_place(tmp_path):
    values = np.arange(3 << 20, dtype=np.float32)
    (tmp_path / "source").write_bytes(values.tobytes())
    stored = StoredTensor(f32, values.shape, FileStorage(tmp_path / "source"))
    doubled = LazyTensor(f32, values.shape, [stored], values.size, lambda start, stop: 2 * stored.read(start, stop))
    odd = [ArrayTensor(np.full(3, n, np.uint8)) for n in (1, 2)]
    layout = BinLayout([odd[0], doubled, stored, odd[1], ArrayTensor(np.zeros(0))])
    with (tmp_path / "m.bin").open("wb") as file:
        write_bin(layout, file)
    expected = b"\1\1\1\0" + (2 * values).tobytes() + values.tobytes() + b"\2\2\2"
    assert ((tmp_path / "m.bin").read_bytes() == expected, layout.size) == (True, len(expected))


@pytest.fixture
def cores(monkeypatch):
    monkeypatch.setattr(parallel, "_cores", lambda: 16)


def test_an_error_in_a_thread_reaches_the_caller_and_cancels_the_rest(cores):
    failed, ran = threading.Event(), []

    def fail():
        ran.append(threading.current_thread())
        failed.set()
        raise OSError("piece")

    with pytest.raises(OSError, match="piece"):
        run_pieces([Piece(fail, 1 << 30, 1 << 30)] * 50, meanwhile=lambda: (failed.wait(), ran[0].join()))
    assert len(ran) == 1
    assert ran[0] is not threading.current_thread()


@pytest.mark.parametrize(
    ("reads", "holds", "threads"), [(10, 10, 1), (1 << 20, 1 << 20, 16), (1 << 20, 4 << 20, 6), (1 << 20, 1 << 30, 2)]
)
def test_threads_follow_the_cores_and_the_budget(cores, reads, holds, threads):
    assert parallel.thread_count([Piece(print, reads, holds)] * 100) == threads
