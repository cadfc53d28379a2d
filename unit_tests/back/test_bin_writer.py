import errno
import io
import os

import numpy as np
import pytest

from mo.back.bin_writer import Layout, write_bin
from mo.core.dtype import f32
from mo.core.storage import FileStorage
from mo.core.tensor import ArrayTensor, StoredTensor
from unit_tests.support import normal


def test_equal_bytes_share_a_place_and_look_alikes_do_not():
    values = normal(5000)
    late_difference = np.append(values[:-1], np.float32(9))
    arrays = [np.uint8([1]), values, late_difference, values.reshape(50, 100), late_difference.copy()]
    tensors = list(map(ArrayTensor, arrays))
    layout, file = Layout(tensors), io.BytesIO()
    write_bin(layout, file)
    assert [layout.offsets[tensor] for tensor in tensors] == [0, 4, 20004, 4, 20004]
    assert file.getvalue() == b"\1\0\0\0" + values.tobytes() + late_difference.tobytes()


@pytest.mark.parametrize("kernel", ["copies", "refuses", "is absent"])
def test_file_ranges_are_copied_with_or_without_the_kernel(tmp_path, monkeypatch, kernel):
    def refuse(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    if kernel == "refuses":
        monkeypatch.setattr(os, "copy_file_range", refuse, raising=False)
    elif kernel == "is absent":
        monkeypatch.delattr(os, "copy_file_range", raising=False)
    large, small = normal(300_000), normal(3)
    (tmp_path / "source").write_bytes(b"odd" + large.tobytes())
    stored = StoredTensor(f32, large.shape, FileStorage(tmp_path / "source"), 3)
    with (tmp_path / "out").open("wb") as file:
        write_bin(Layout([ArrayTensor(small), stored, ArrayTensor(-small)]), file)
    assert (tmp_path / "out").read_bytes() == small.tobytes() + large.tobytes() + (-small).tobytes()
