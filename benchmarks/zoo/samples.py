"""Inputs in the range that the models were trained on: real text, seeded synthetic pictures and speech."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from transformers import AutoTokenizer

from .layout import Feed

SAMPLE_RATE = 16_000
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
TEXT_BATCHES = (
    ["The night train to the coast left twenty minutes late, and nobody on board seemed to mind."],
    ["Turn the oven down.", "How many cameras does the north gate have?", "It rained all week."],
)
DIGIT_ROWS = {  # a 3x5 font: one octal digit per row
    "0": "75557", "1": "26227", "2": "71747", "3": "71717", "4": "55711",
    "5": "74717", "6": "74757", "7": "71111", "8": "75757", "9": "75717",
}  # fmt: skip


def pictures(
    batch: int, size: int, mean: Sequence[float] = IMAGENET_MEAN, std: Sequence[float] = IMAGENET_STD
) -> NDArray[np.float32]:
    """Normalized NCHW pictures with the 1/f spectrum of photographs."""
    rng = np.random.default_rng(batch)
    noise = rng.normal(size=(batch, 1, size, size)) + 0.4 * rng.normal(size=(batch, 3, size, size))
    axis = np.fft.fftfreq(size)
    radius = np.maximum(np.hypot(axis[:, None], axis[None, :]), 2 / size)
    field = np.fft.ifft2(np.fft.fft2(noise) / radius**1.2).real
    pixels = np.clip(0.45 + 0.22 * field / field.std(), 0, 1)
    return np.array((pixels - np.reshape(mean, (3, 1, 1))) / np.reshape(std, (3, 1, 1)), np.float32)


def printed_digits(batch: int, height: int, width: int) -> NDArray[np.float32]:
    """NCHW pictures in [-1, 1] of one line of dark digits on white."""
    rng = np.random.default_rng(batch)
    dot = 5
    pages = np.ones((batch, 3, height, width), np.float32)
    top = (height - 5 * dot) // 2
    for page in pages:
        for left in range(2 * dot, width - 5 * dot, 4 * dot):
            rows = DIGIT_ROWS[str(rng.integers(10))]
            glyph = np.array([[int(row) >> bit & 1 for bit in (2, 1, 0)] for row in rows])
            ink = np.kron(glyph, np.ones((dot, dot)))
            page[:, top : top + 5 * dot, left : left + 3 * dot] -= 1.8 * ink
    return pages


def speech(batch: int, samples: int) -> NDArray[np.float32]:
    """Vowel-like sound: harmonics of a gliding pitch, shaped by formants and syllables."""
    rng = np.random.default_rng(batch)
    seconds = np.arange(samples) / SAMPLE_RATE
    waves = []
    for pitch in rng.uniform(100, 220, batch):
        phase = 2 * np.pi * np.cumsum(pitch * (1 + 0.1 * np.sin(5 * seconds))) / SAMPLE_RATE
        wave = np.zeros(samples)
        for harmonic in range(1, 25):
            gain = sum(1 / (1 + ((harmonic * pitch - f) / 90) ** 2) for f in (700, 1200, 2600))
            wave += gain * np.sin(harmonic * phase)
        wave *= 0.6 + 0.4 * np.cos(25 * seconds)
        waves.append(0.3 * wave / np.abs(wave).max() + rng.normal(0, 0.003, samples))
    return np.array(waves, np.float32)


def token_feeds(repo: str, names: Sequence[str]) -> list[Feed]:
    """One sentence, then a padded batch of three."""
    tokenizer = AutoTokenizer.from_pretrained(repo)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    feeds = []
    for texts in TEXT_BATCHES:
        encoded = tokenizer(texts, padding=True, return_tensors="np", return_token_type_ids=True)
        feeds.append({name: encoded[name].astype(np.int64) for name in names})
    return feeds
