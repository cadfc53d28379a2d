"""Operators that put the contents of windows back into an image."""

from __future__ import annotations

from mo import ops
from mo.core.errors import InvalidModelError
from mo.front.onnx.extractors.windows import explicit_window, spatial_axes
from mo.front.onnx.handler import extractor
from mo.graph.node import Value


@extractor("MaxUnpool", since=9)
def max_unpool(
    x: Value,
    indices: Value,
    output_shape: Value | None = None,
    *,
    kernel_shape: list[int],
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    if len(kernel_shape) != x.rank - 2:
        raise InvalidModelError(f"A kernel of {len(kernel_shape)} axes does not fit data of rank {x.rank}")
    if output_shape is None:
        window = explicit_window(kernel_shape, strides, None, pads)
        spatial = (ops.sizes_of(x, spatial_axes(x)) - 1) * window.strides + window.kernel
        output_shape = ops.vector(ops.sizes_of(x, [0, 1]), spatial - window.pads_begin - window.pads_end)
    output_shape = ops.reshape(output_shape, [x.rank])
    zeros = ops.filled(0, ops.reduce_prod(output_shape, [0], keep_dims=True), x.dtype)
    return ops.reshape(ops.scatter_elements(zeros, ops.reshape(indices, [-1]), ops.reshape(x, [-1]), 0), output_shape)


@extractor("Col2Im", since=18)
def col2im(
    x: Value,
    image_shape: Value,
    block_shape: Value,
    *,
    dilations: list[int] | None = None,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    """Adds each element to its place in the padded image, and then takes the padding off."""
    if x.rank != 3:
        raise InvalidModelError(f"The columns must have rank 3, but are {x}")
    count = len(image_shape.elements())
    window = explicit_window([1] * count, strides, dilations, pads)
    padded = image_shape + window.pads_begin + window.pads_end
    places = ops.const(0)  # as [block axes..., axes of the blocks' positions...]
    for axis, (stride, dilation) in enumerate(zip(window.strides, window.dilations)):
        size, width = ops.gather(padded, axis, 0), ops.gather(block_shape, axis, 0)
        within = ops.along_axis(ops.arange(0, width) * dilation, axis, 2 * count)
        starts = ops.along_axis(ops.arange(0, size - (width - 1) * dilation, stride), count + axis, 2 * count)
        places = places * size + within + starts

    leading = ops.vector(ops.size_of(x, 0), ops.size_of(x, 1) // ops.reduce_prod(block_shape, [0]))
    rows = ops.reshape(x, ops.vector(leading, ops.count_of(places, range(places.rank))))
    zeros = ops.filled(0, ops.vector(leading, ops.reduce_prod(padded, [0])), x.dtype)
    indices = ops.broadcast(ops.reshape(places, [-1]), ops.shape_of(rows), mode="numpy")
    image = ops.reshape(ops.scatter_elements(zeros, indices, rows, 2, reduction="sum"), ops.vector(leading, padded))
    return ops.slice_(image, window.pads_begin, image_shape + window.pads_begin, [1] * count, spatial_axes(image))
