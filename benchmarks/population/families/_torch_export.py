"""Exports a PyTorch module with random weights, by TorchScript's exporter or by dynamo's."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from ..inputs import SIZES, Feeds, draws


def export(
    make: Callable[[], Any],
    specs: dict[str, str],
    path: Path,
    call: Callable[..., Any] | None = None,
    opset: int = 17,
    dynamo: bool = False,
    script: bool = False,
) -> list[Feeds]:
    """`call` says how the module is called, if not with the inputs in order."""

    def tensors(value):
        if isinstance(value, torch.Tensor):
            return [value]
        value = list(value.values()) if isinstance(value, dict) else value
        return [t for v in value for t in tensors(v)] if isinstance(value, list | tuple) else []

    class Wrapper(torch.nn.Module):
        def __init__(self, inner):
            super().__init__()
            self.inner = inner

        def forward(self, *args):
            return tuple(tensors(call(self.inner, *args) if call else self.inner(*args))[:4])

    torch.manual_seed(0)
    torch.backends.mha.set_fastpath_enabled(False)
    model, sets = make() if script else Wrapper(make()).eval(), draws(specs)
    args = tuple(map(torch.from_numpy, sets[0].values()))
    axes = {k: {i: s for i, s in enumerate(v.split(":")[1].split(",")) if s in SIZES} for k, v in specs.items()}
    with torch.no_grad():
        if not script:
            enliven(model, tuple(map(torch.from_numpy, sets[1].values())))
        if dynamo:
            shapes = tuple(dict.fromkeys(found, torch.export.Dim.AUTO) for found in axes.values())
            options = {"dynamic_shapes": (shapes,), "external_data": False, "verbose": False}
        else:
            options = {"dynamic_axes": axes}
        torch.onnx.export(model, args, path, input_names=[*specs], opset_version=opset, dynamo=dynamo, **options)
    return sets


def enliven(model: torch.nn.Module, args: tuple[torch.Tensor, ...]) -> None:
    """Give the weights a size at which every layer matters, and the batch norms fitting statistics."""

    for name, weight in model.named_parameters():
        if weight.dim() > 1 and weight.is_floating_point() and "A_log" not in name:
            fan_in = weight.shape[-1] if "expert" in name else weight[0].numel()
            weight.normal_(0, fan_in**-0.5)
        elif weight.is_floating_point():
            weight.add_(torch.randn_like(weight) * 0.1)
    for name, buffer in model.named_buffers():
        if name.endswith("codebook.embed"):
            buffer.normal_()
    norms = [m for m in model.modules() if isinstance(m, torch.nn.modules.batchnorm._BatchNorm)]
    for norm in norms:
        norm.train().momentum = 1.0
    if norms:
        model(*args)
    for norm in norms:
        norm.eval().running_var.clamp_(min=0.05)
