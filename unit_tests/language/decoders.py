"""Tiny decoders with random weights, spelled as the exporters spell them."""

import json
from pathlib import Path

import numpy as np
import onnx

from unit_tests.support import normal, parse

VOCABULARY, HEADS, WIDTH, LAYERS = 264, 4, 16, 2
HIDDEN = HEADS * WIDTH
_INTEGERS = {f"i{n}": np.int64(n) for n in range(4)} | {f"at{n}": np.array([n]) for n in range(4)}
_CONSTANTS = _INTEGERS | {"zero": np.float32(0), "never": np.float32(-np.inf), "last": np.array([-1])}


def _weights(**shapes):
    return {
        name: normal(*shape, seed=seed) / np.float32(shape[0] ** 0.5)
        for seed, (name, shape) in enumerate(shapes.items())
    }


def _ends():
    return {"table": normal(VOCABULARY, HIDDEN), "head": normal(HIDDEN, VOCABULARY) / 4}


def _caches(shared, width=WIDTH, past="past_key_values.{}.{}", present="present.{}.{}"):
    """The declarations of the inputs and of the outputs."""
    names = [(n, kind) for n in range(LAYERS) for kind in ("key", "value")]
    return [
        ", ".join(f'float[batch,{shared},{length},{width}] "{name.format(*parts)}"' for parts in names)
        for name, length in ((past, "past"), (present, "total"))
    ]


def _heads(name, x, weight, count):
    return f"""{name}_flat = MatMul({x}, {weight})
        {name}_shape = Concat <axis = 0> (rows, by{count})
        {name}_split = Reshape({name}_flat, {name}_shape)
        {name} = Transpose <perm = [0, 2, 1, 3]> ({name}_split)"""


def _rotated(name, x):
    return f"""{name}_a, {name}_b = Split <axis = 3, num_outputs = 2> ({x})
        {name}_n = Neg({name}_b)
        {name}_r = Concat <axis = 3> ({name}_n, {name}_a)
        {name}_c = Mul({x}, cos) {name}_s = Mul({name}_r, sin) {name} = Add({name}_c, {name}_s)"""


def _repeated(name, x):
    """By the sizes that it measures, as PyTorch's tracer leaves them."""
    return f"""{name}_front = Shape <end = 2> ({x}) {name}_back = Shape <start = 2> ({x})
        {name}_wide = Concat <axis = 0> ({name}_front, times, {name}_back)
        {name}_5d = Unsqueeze({x}, at2) {name}_all = Expand({name}_5d, {name}_wide)
        {name}_shape = Concat <axis = 0> (batch_size, heads, {name}_back)
        {name} = Reshape({name}_all, {name}_shape)"""


def _attended(n, x, query, key, value, mask=""):
    """With PyTorch's guard for rows that see nothing. Gives x{n}."""
    masking = f"""length{n} = Shape <start = 2, end = 3> ({key}) seen{n} = Slice({mask}, at0, length{n}, at3)
        masked{n} = Add(scaled{n}, seen{n})"""
    return f"""kt{n} = Transpose <perm = [0, 1, 3, 2]> ({key}) scores{n} = MatMul({query}, kt{n})
        scaled{n} = Mul(scores{n}, scale) {masking if mask else f"masked{n} = Identity(scaled{n})"}
        soft{n} = Softmax(masked{n}) nan{n} = IsNaN(soft{n}) safe{n} = Where(nan{n}, zero, soft{n})
        mixed{n} = MatMul(safe{n}, {value}) turned{n} = Transpose <perm = [0, 2, 1, 3]> (mixed{n})
        shape{n} = Concat <axis = 0> (rows, last) flat{n} = Reshape(turned{n}, shape{n})
        out{n} = MatMul(flat{n}, wo) x{n} = Add({x}, out{n})"""


def _common(shared):
    sizes = {f"by{count}": np.array([count, WIDTH]) for count in (HEADS, shared)}
    sizes |= {"times": np.array([HEADS // shared]), "heads": np.array([HEADS]), "scale": np.float32(WIDTH**-0.5)}
    narrow = (HIDDEN, shared * WIDTH)
    layers = {f"w{kind}{n}": narrow if kind != "q" else (HIDDEN, HIDDEN) for n in range(LAYERS) for kind in "qkv"}
    return _CONSTANTS | sizes | _ends() | _weights(**layers, wo=(HIDDEN, HIDDEN))


_SIZES = """rows = Shape(input_ids) batch_size = Shape <end = 1> (input_ids) new = Gather(rows, i1)
    x = Gather(table, input_ids)"""

# A further condition on the keys that a query sees.
_LIMITS = """edge = Sub(own, window) windowed = Greater(columns, edge)
    own_chunk = Div(own, window) chunk = Div(columns, window) chunked = Equal(own_chunk, chunk)
    is_first = Equal(columns, i0) anchored = Or(windowed, is_first)"""


def plain(shared=2, masks=("causal",) * LAYERS, window=5, positions="given", slope=0.0, **names):
    """As optimum-onnx writes it. `positions` are "given", "counted" for the rotation, or counted and "learned"."""
    past, present = names.get("past", "past_key_values.{}.{}"), names.get("present", "present.{}.{}")
    inputs, outputs = _caches(shared, past=past, present=present)
    lines = [
        f"""{_SIZES} cached = Shape("{past.format(LAYERS - 1, "key")}") before = Gather(cached, i2)
        total = Add(before, new) columns = Range(i0, total, i1) counted = Range(before, total, i1)
        own = Unsqueeze(counted, at1) causal = LessOrEqual(columns, own)
        real = Cast <to = 9> (attention_mask) real4 = Unsqueeze(real, middle) visible = And(causal, real4)
        {"" if positions == "given" else "position_ids = Unsqueeze(counted, at0)"}
        p3 = Unsqueeze(position_ids, at1) pf = Cast <to = 1> (p3) turns = MatMul(frequencies, pf)
        half = Transpose <perm = [0, 2, 1]> (turns) angles = Concat <axis = 2> (half, half)
        cos3 = Cos(angles) sin3 = Sin(angles) cos = Unsqueeze(cos3, at1) sin = Unsqueeze(sin3, at1)
        learned = Gather(table, position_ids) x_ = {"Add(x, learned)" if positions == "learned" else "Identity(x)"}
        distance = Sub(columns, own) far = Cast <to = 1> (distance) bias = Mul(far, slope) {_LIMITS}"""
    ]
    x = "x_"
    for n, kind in enumerate(masks):
        lines.append(f"sees{n} = And(visible, {kind}) mask{n} = Where(sees{n}, {'bias' if slope else 'zero'}, never)")
        lines += [_heads(f"{part}{n}", x, f"w{part}{n}", HEADS if part == "q" else shared) for part in "qkv"]
        lines += [_rotated(f"rq{n}", f"q{n}"), _rotated(f"rk{n}", f"k{n}")]
        for kind, part, added in (("key", "k", f"rk{n}"), ("value", "v", f"v{n}")):
            whole = f'"{present.format(n, kind)}"'
            lines += [
                f'{whole} = Concat <axis = 2> ("{past.format(n, kind)}", {added})',
                _repeated(f"all{part}{n}", whole),
            ]
        lines.append(_attended(n, x, f"rq{n}", f"allk{n}", f"allv{n}", f"mask{n}"))
        x = f"x{n}"
    given = ", int64[batch,new] position_ids" * (positions == "given")
    text = f"""decoder (int64[batch,new] input_ids, int64[batch,total] attention_mask{given}, {inputs})
        => (float[batch,new,{VOCABULARY}] logits, {outputs}) {{ {" ".join(lines)} logits = MatMul({x}, head) }}"""
    frequencies = (100.0 ** -np.linspace(0, 1, WIDTH // 2, dtype="f")).reshape(1, -1, 1)
    more = {
        "frequencies": frequencies,
        "window": np.int64(window),
        "middle": np.array([1, 2]),
        "slope": np.float32(slope),
    }
    return parse(text, **_common(shared) | more)


def grouped(shared=2, borrows=False, **attributes):
    """As the model builder of onnxruntime-genai writes it. If it `borrows`, a third layer reads the second's cache."""
    inputs, outputs = _caches(shared, width="kv_cache_dim")
    settings = {"num_heads": HEADS, "kv_num_heads": shared, "do_rotary": 1, **attributes}
    operator = f"com.microsoft.GroupQueryAttention <{', '.join(f'{key} = {x}' for key, x in settings.items())}>"
    lines = [
        f"""{_SIZES} counts = ReduceSum <keepdims = 0> (attention_mask, at1) less = Sub(counts, at1)
        lengths = Cast <to = 6> (less) sizes = Shape(attention_mask)
        size = Gather(sizes, i1) total = Cast <to = 6> (size)"""
    ]
    x, rest = "x", "lengths, total, cos, sin"
    for n in range(LAYERS):
        past, present = (f'"{name}.{n}.key", "{name}.{n}.value"' for name in ("past_key_values", "present"))
        lines.append(
            f"""q{n} = MatMul({x}, wq{n}) k{n} = MatMul({x}, wk{n}) v{n} = MatMul({x}, wv{n})
            y{n}, {present} = {operator} (q{n}, k{n}, v{n}, {past}, {rest})
            out{n} = MatMul(y{n}, wo) x{n} = Add({x}, out{n})"""
        )
        x = f"x{n}"
    if borrows:
        lines.append(
            f"""q = MatMul({x}, wq0) none = Slice(k0, at0, at0, at1)
            y, same_keys, same_values = {operator} (q, none, none, {present}, {rest}) z = Add({x}, y)"""
        )
    text = f"""decoder (int64[batch,new] input_ids, int64[batch,total] attention_mask, {inputs})
        => (float[batch,new,{VOCABULARY}] logits, {outputs})
        {{ {" ".join(lines)} logits = MatMul({"z" if borrows else x}, head) }}"""
    angles = np.arange(256, dtype="f")[:, None] * 100.0 ** -np.linspace(0, 1, WIDTH // 2, dtype="f")
    return parse(text, **_common(shared), cos=np.cos(angles), sin=np.sin(angles))


def merged():
    """A first step and a later one in one If. As in older exports, the later one has no mask."""
    names = [
        f"{n}.{side}.{kind}" for n in range(LAYERS) for side in ("decoder", "encoder") for kind in ("key", "value")
    ]

    def branch(is_later):
        before = 'cached = Shape("past_key_values.0.decoder.key") before = Gather(cached, i2)'
        lines = [
            f"""{_SIZES} {before if is_later else "before = Identity(i0)"} total = Add(before, new)
            counted = Range(before, total, i1) learned = Gather(table, counted) x_ = Add(x, learned)
            columns = Range(i0, total, i1) own = Unsqueeze(counted, at1) causal = LessOrEqual(columns, own)
            mask2 = Where(causal, zero, never) mask = Unsqueeze(mask2, front)"""
        ]
        x, results = "x_", []
        for n in range(LAYERS):
            lines += [_heads(f"{part}{n}", x, f"w{part}{n}", HEADS) for part in "qkv"]
            lines.append(f"batch{n} = Shape <end = 1> ({x}) heard{n} = Concat <axis = 0> (batch{n}, last)")
            for kind, part in (("key", "k"), ("value", "v")):
                past, own, heard = f"past_key_values.{n}", f"own_{part}{n}", f"heard_{part}{n}"
                if is_later:
                    lines.append(f'{own} = Concat <axis = 2> ("{past}.decoder.{kind}", {part}{n})')
                    lines.append(f'{heard} = Identity("{past}.encoder.{kind}") no_{part}{n} = Identity(nothing)')
                else:
                    lines.append(f"{own} = Identity({part}{n})")
                    lines.append(
                        _heads(heard, "encoder_hidden_states", f"w{part}{1 - n}", HEADS).replace("rows", f"heard{n}")
                    )
            lines.append(_attended(n, x, f"q{n}", f"own_k{n}", f"own_v{n}", "" if is_later else "mask"))
            lines.append(_heads(f"ask{n}", f"x{n}", f"wq{1 - n}", HEADS))
            lines.append(_attended(f"_{n}", f"x{n}", f"ask{n}", f"heard_k{n}", f"heard_v{n}"))
            results += [f"{side}_{part}{n}" for side in ("own", "no" if is_later else "heard") for part in "kv"]
            x = f"x_{n}"
        return f"""step () => (scores, {", ".join(results)})
            {{ {" ".join(lines)} tied = Transpose(table) scores = MatMul({x}, tied) }}"""

    inputs = ", ".join(
        f'float[batch,{HEADS},{name.split(".")[1]}_length,{WIDTH}] "past_key_values.{name}"' for name in names
    )
    outputs = ", ".join(f'"present.{name}"' for name in names)
    text = f"""decoder (int64[batch,new] input_ids, float[batch,encoder_length,{HIDDEN}] encoder_hidden_states,
        {inputs}, bool[1] use_cache_branch) => (logits, {outputs})
        {{ logits, {outputs} = If(use_cache_branch) <then_branch = {branch(True)}, else_branch = {branch(False)}> }}"""
    return parse(text, **_common(HEADS), front=np.array([0, 1]), nothing=np.zeros((0, HEADS, 1, WIDTH), "f"))


def write_export(folder, model=None):
    """A model with a tokenizer of single bytes, as an exporter leaves them."""
    (folder := Path(folder)).mkdir(exist_ok=True)
    onnx.save(model or plain(), folder / "model.onnx")
    shown = [*range(33, 127), *range(161, 173), *range(174, 256)]
    letters = [*map(chr, shown), *(chr(256 + n) for n in range(256 - len(shown))), "th", "<|end|>"]
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    files = {
        "tokenizer": {
            "version": "1.0",
            "added_tokens": [{"id": len(letters) - 1, "content": letters[-1], "special": True, **flags}],
            "pre_tokenizer": byte_level,
            "decoder": byte_level,
            "model": {"type": "BPE", "vocab": {text: n for n, text in enumerate(letters)}, "merges": ["t h"]},
        },
        "tokenizer_config": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "eos_token": letters[-1],
            "chat_template": "{% for message in messages %}[{{ message['content'] }}]{% endfor %}",
        },
        "config": {"eos_token_id": len(letters) - 1},
    }
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder
