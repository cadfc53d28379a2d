"""Idioms of PyTorch code: recurrences, signals, indexing, and scripted control flow."""

# ruff: noqa: C408

from functools import partial

import torch
import torch.nn.functional as F
from torch import fft, nn
from torch.nn.utils import rnn
from torchvision import ops

from ..inputs import Family
from ._torch_export import export


def models() -> Family:

    def packed(m, x, mask):
        y, state = m(rnn.pack_padded_sequence(x, mask.sum(1), batch_first=True, enforce_sorted=False))
        return rnn.pad_packed_sequence(y, batch_first=True)[0], state

    def graph_attention(m, x, edges):
        h, (source, target) = m(x), edges
        weight = F.leaky_relu((h[source] * h[target]).sum(1)).exp()
        total = torch.zeros_like(h[:, 0]).scatter_add(0, target, weight)
        rows = target[:, None].expand(-1, 8)
        mixed = torch.zeros_like(h).scatter_add(0, rows, h[source] * (weight / total[target])[:, None])
        return mixed, torch.zeros_like(h).scatter_reduce(0, rows, h[source], "amax")

    def assign(m, x):
        y = m(x).clone()
        y[:, 1::2, :4] = y[:, 1::2, 4:] * 2
        y[y < -1] = 0.5
        y[:, -1] += y[:, 0]
        return y, y[y > 1], y.roll(2, 1).flip(2)

    def warp(m, x):
        grid = F.affine_grid(m(x.mean((2, 3))).view(-1, 2, 3), x.shape, align_corners=False)
        return [F.grid_sample(x, grid, a, b) for a, b in (("bilinear", "border"), ("bicubic", "reflection"))]

    def spectrogram(m, x):
        return m(torch.stft(x, 64, 16, 48, torch.hann_window(48), return_complex=False).pow(2).sum(-1).log1p())

    def denoise(m, x):
        window = torch.hann_window(64)
        spectrum = torch.stft(x, 64, 16, window=window, return_complex=True)
        return torch.fft.irfft(spectrum * m(spectrum.abs()).sigmoid(), dim=1)

    def neighbours(m, x):
        near = torch.cdist(x, x).topk(4, largest=False).indices
        return m(x[torch.arange(x.shape[0])[:, None, None], near] - x[:, :, None]).amax(2)

    def resizes(m, x):
        y = m(x)
        return [
            F.interpolate(y, scale_factor=1.5, mode="bicubic"),
            F.interpolate(y, (13, 21), mode="bilinear", align_corners=True),
            F.interpolate(y, scale_factor=0.7),
            F.pixel_unshuffle(F.pad(y, (2, 2, 4, 0), "circular"), 2),
        ]

    def unpool(m, x):
        y, where = F.max_pool2d(x, 2, return_indices=True)
        return F.max_unpool2d(m(y), where, 2)

    linear, conv, bins = partial(nn.Linear, 8, 8), partial(nn.Conv2d, 3, 3, 3, padding=1), partial(nn.Conv1d, 33, 33, 1)
    rows, image, wave = {"x": "f:b,n,8"}, {"x": "f:b,3,h,w"}, {"x": "f:b,t"}
    masked, graph = {**rows, "mask": "mask:b,n"}, {"x": "f:n,8", "edges": "i12:2,h"}
    layers = dict(d_model=8, nhead=2, num_encoder_layers=1, num_decoder_layers=1, dim_feedforward=16, batch_first=True)
    # Name: exporters (t for TorchScript, d for dynamo), module, inputs, and how it is called.
    table = {
        "packed_lstm": ("t", partial(nn.LSTM, 8, 6, 2, batch_first=True, bidirectional=True), masked, packed),
        "packed_gru": ("t", partial(nn.GRU, 8, 6, batch_first=True, bidirectional=True), masked, packed),
        "relu_rnn": ("t", partial(nn.RNN, 8, 6, 2, nonlinearity="relu"), rows, None),
        "lstm": ("d", partial(nn.LSTM, 8, 6, batch_first=True), rows, None),
        "transformer": (
            "td",
            partial(nn.Transformer, **layers),
            masked,
            lambda m, x, k: m(x, x, src_key_padding_mask=k == 0),
        ),
        "spectrogram": ("t", bins, wave, spectrogram),
        "denoise": ("d", bins, wave, denoise),
        "fourier_mixer": ("d", linear, rows, lambda m, x: fft.fftn(m(x), dim=(1, 2)).real),
        "unfold": ("t", conv, image, lambda m, x: F.unfold(m(x), 3, 2, 1, 2)),
        "unfold_fold": (
            "d",
            partial(nn.Conv1d, 27, 27, 1),
            image,
            lambda m, x: F.fold(m(F.unfold(x, 3, 1, 1, 2)), x.shape[2:], 3, 1, 1, 2),
        ),
        "frames": ("d", linear, wave, lambda m, x: m(x.unfold(1, 8, 3))),
        "warp": ("td", partial(nn.Linear, 3, 6), image, warp),
        "embedding_bag": ("td", partial(nn.EmbeddingBag, 20, 8), {"ids": "i20:b,n"}, None),
        "embedding_bag_offsets": (
            "td",
            partial(nn.EmbeddingBag, 20, 8, mode="max"),
            {"ids": "i20:n"},
            lambda m, x: m(x, torch.tensor([0, 3, 7])),
        ),
        "graph_attention": ("td", linear, graph, graph_attention),
        "index_add": ("d", linear, graph, lambda m, x, e: x.index_add(0, e[1], m(x)[e[0]])),
        "assign": ("td", linear, rows, assign),
        "neighbours": ("t", linear, rows, neighbours),
        "resizes": ("td", conv, image, resizes),
        "antialias": ("d", conv, image, lambda m, x: F.interpolate(m(x), (14, 14), mode="bilinear", antialias=True)),
        "unpool": ("d", conv, image, unpool),
        "statistics": (
            "td",
            linear,
            rows,
            lambda m, x: (m(x).sort(1)[0].cumsum(1), x.std(1), x.logsumexp(2), torch.atan2(x, m(x))),
        ),
        "unique": (
            "t",
            nn.Identity,
            {"ids": "i9:n"},
            lambda m, x: torch.unique(x, return_inverse=True, return_counts=True),
        ),
        "repeat_interleave": (
            "t",
            linear,
            {"x": "f:n,8", "times": "i4:n"},
            lambda m, x, k: m(x).repeat_interleave(k, 0),
        ),
        "volume": (
            "t",
            lambda: nn.Sequential(
                nn.Conv3d(2, 4, 3, 2),
                nn.InstanceNorm3d(4, affine=True),
                nn.PReLU(4),
                nn.ConvTranspose3d(4, 4, 3, 2),
                nn.GroupNorm(2, 4),
                nn.Upsample(scale_factor=2, mode="trilinear"),
            ),
            {"x": "f:b,2,m,n,n"},
            None,
        ),
        "group_norm": (
            "t",
            lambda: nn.Sequential(nn.Conv2d(3, 32, 3), nn.GroupNorm(8, 32), nn.SiLU(), nn.Conv2d(32, 4, 3)),
            image,
            None,
        ),
        "small_cnn": (
            "t",
            lambda: nn.Sequential(
                nn.Conv2d(3, 8, 3, 2),
                nn.ReLU(),
                ops.SqueezeExcitation(8, 4),
                nn.MaxPool2d(2),
                nn.Conv2d(8, 8, 3, groups=8),
                nn.Hardswish(),
                nn.AvgPool2d(2),
                nn.Conv2d(8, 4, 1),
                nn.LeakyReLU(),
            ),
            image,
            None,
        ),
        "local_response": (
            "t",
            lambda: nn.Sequential(conv(), nn.LocalResponseNorm(2), nn.LPPool2d(2, 2), nn.AvgPool2d(3, 2, 1, True)),
            image,
            None,
        ),
        "roi_align": (
            "td",
            conv,
            {**image, "corners": "u:m,2"},
            lambda m, x, c: ops.roi_align(m(x), [torch.cat([c * 9, c * 20 + 3], 1)], 3, aligned=True),
        ),
    }
    for name, (exporters, make, specs, call) in table.items():
        if "t" in exporters:
            yield f"torch_{name}", partial(export, make, specs, call=call, opset=20)
        if "d" in exporters:
            yield f"dynamo20_{name}", partial(export, make, specs, call=call, opset=20, dynamo=True)

    def recurrence(x):
        state, steps = torch.zeros_like(x[:, 0]), []
        for i in range(x.size(1)):
            state = torch.tanh(x[:, i] + state.roll(1, 1))
            steps.append(state)
        return torch.stack(steps, 1)

    def halve_until_small(x):
        while bool(x.abs().max() > 0.3):
            x = x * 0.5 if bool(x.sum() > 0) else -x * 0.7
        return x

    def greedy_decode(x):
        tokens = torch.zeros(x.size(0), 1, dtype=torch.long)
        for i in range(x.size(1)):
            tokens = torch.cat([tokens, (x[:, i] + tokens[:, -1:]).sin().argmax(1, keepdim=True)], 1)
            if bool((tokens == 3).sum() > 3):
                break
        return tokens

    def fill_rows(x):
        y = torch.zeros_like(x)
        for i in range(x.size(1)):
            y[:, i] = x[:, : i + 1].mean(1)
        return y

    def keep_some(x):
        kept = []
        for row in x.unbind(1):
            if bool(row.sum() > 0):
                kept.append(row)
        return torch.cat(kept)

    for function in (recurrence, halve_until_small, greedy_decode, fill_rows, keep_some):
        yield f"script_{function.__name__}", partial(export, partial(torch.jit.script, function), rows, script=True)
