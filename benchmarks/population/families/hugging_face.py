"""Architectures of the transformers package, at a tiny size."""

# ruff: noqa: C408

from functools import partial

import transformers

from ..inputs import Family, Maker
from ._torch_export import export

TINY = dict(
    vocab_size=99,
    hidden_size=32,
    d_model=32,
    num_hidden_layers=2,
    encoder_layers=1,
    decoder_layers=1,
    num_decoder_layers=1,
    num_attention_heads=4,
    encoder_attention_heads=4,
    decoder_attention_heads=4,
    num_key_value_heads=2,
    head_dim=8,
    d_kv=8,
    intermediate_size=48,
    encoder_ffn_dim=48,
    decoder_ffn_dim=48,
    d_ff=48,
    embedding_size=32,
    max_position_embeddings=64,
    sliding_window=6,
    num_experts=4,
    num_local_experts=4,
    n_routed_experts=4,
    num_experts_per_tok=2,
    moe_intermediate_size=16,
    shared_expert_intermediate_size=16,
    pad_token_id=0,
    bos_token_id=1,
    eos_token_id=2,
    decoder_start_token_id=1,
    use_cache=False,
)
TEXT = {"input_ids": "i99:b,n", "attention_mask": "mask:b,n"}
IDS = {"input_ids": "i99:b,n"}
PAIR = {**TEXT, "decoder_input_ids": "i99:b,m"}
IMAGE, SQUARE = {"pixel_values": "f:b,3,H,H"}, {"pixel_values": "f:b,3,32,32"}
WAVE, SERIES = {"input_values": "f:b,t"}, {"past_values": "f:b,32,3"}
VIT = dict(image_size=32, patch_size=8)
STAGES = dict(image_size=32, patch_size=2, embed_dim=16, depths=[2, 2], num_heads=[2, 2], window_size=4)
FRONT = dict(
    conv_dim=[16] * 3,
    conv_stride=[5, 4, 2],
    conv_kernel=[10, 4, 2],
    num_conv_pos_embeddings=16,
    num_conv_pos_embedding_groups=2,
)
RESNET = dict(
    model_type="resnet", embedding_size=8, hidden_sizes=[8, 16, 32, 32], depths=[1] * 4, out_indices=[2, 3, 4]
)
TOWER = dict(hidden_size=32, intermediate_size=48, num_hidden_layers=1, num_attention_heads=4)
MLA = dict(
    kv_lora_rank=16,
    q_lora_rank=16,
    qk_rope_head_dim=8,
    qk_nope_head_dim=8,
    v_head_dim=8,
    n_group=2,
    topk_group=1,
    first_k_dense_replace=1,
    num_key_value_heads=4,
)
LM, DETECT = "AutoModelForCausalLM", "AutoModelForObjectDetection"

# Model type: class, inputs, and what its configuration needs beside TINY.
TRANSFORMERS = {
    "bert": ("AutoModel", TEXT, {}),
    "deberta-v2": ("AutoModel", TEXT, dict(relative_attention=True, position_buckets=8, pos_att_type=["p2c", "c2p"])),
    "modernbert": ("AutoModel", TEXT, dict(local_attention=8, cls_token_id=1, sep_token_id=2)),
    "mpnet": ("AutoModel", TEXT, {}),
    "convbert": ("AutoModel", TEXT, {}),
    "roformer": ("AutoModel", TEXT, {}),
    "squeezebert": ("AutoModel", TEXT, {}),
    "nystromformer": ("AutoModel", TEXT, {}),
    "longformer": ("AutoModel", TEXT, dict(attention_window=4)),
    "funnel": (
        "AutoModel",
        TEXT,
        dict(block_sizes=[1, 1], d_head=8, d_inner=48, num_hidden_layers=None, architectures=["FunnelModel"]),
    ),
    "xlnet": ("AutoModel", TEXT, dict(d_inner=48, d_head=8, max_position_embeddings=None)),
    "esm": ("AutoModel", TEXT, dict(position_embedding_type="rotary", token_dropout=True, mask_token_id=3)),
    "gpt2": (LM, TEXT, {}),
    "gptj": (LM, TEXT, dict(rotary_dim=4)),
    "gpt_bigcode": (LM, TEXT, dict(num_key_value_heads=None)),
    "bloom": (LM, TEXT, {}),
    "mpt": (LM, TEXT, {}),
    "falcon": (LM, TEXT, dict(head_dim=None)),
    "llama": (LM, TEXT, {}),
    "gemma2": (LM, TEXT, {}),
    "gemma3_text": (LM, TEXT, {}),
    "phi3": (LM, TEXT, {}),
    "mixtral": (LM, TEXT, dict(experts_implementation="batched_mm")),
    "qwen3_moe": (LM, TEXT, dict(experts_implementation="eager")),
    "gpt_oss": (LM, TEXT, dict(experts_implementation="batched_mm")),
    "deepseek_v3": (LM, TEXT, dict(MLA, experts_implementation="batched_mm")),
    "mamba2": (LM, IDS, dict(state_size=4, num_heads=8, n_groups=2, chunk_size=8)),
    "rwkv": (LM, IDS, {}),
    "lfm2": (LM, TEXT, dict(full_attn_idxs=[1])),
    "t5": ("AutoModel", PAIR, {}),
    "longt5": ("AutoModel", PAIR, dict(local_radius=3, global_block_size=4, encoder_attention_type="transient-global")),
    "m2m_100": ("AutoModel", PAIR, {}),
    "pegasus_x": ("AutoModel", PAIR, dict(block_size=4, num_global_tokens=2)),
    "vit": ("AutoModel", SQUARE, VIT),
    "beit": ("AutoModel", SQUARE, dict(VIT, use_relative_position_bias=True)),
    "dinov2": ("AutoModel", IMAGE, VIT),
    "swinv2": ("AutoModel", SQUARE, dict(STAGES, num_hidden_layers=None, num_attention_heads=None)),
    "swin2sr": (
        "AutoModelForImageToImage",
        {"pixel_values": "u:b,3,n,n"},
        dict(STAGES, patch_size=1, hidden_size=None, num_attention_heads=None),
    ),
    "segformer": (
        "AutoModelForSemanticSegmentation",
        IMAGE,
        dict(hidden_sizes=[8, 16, 16, 32], depths=[1] * 4, num_attention_heads=[1, 2, 2, 4]),
    ),
    "videomae": ("AutoModel", {"pixel_values": "f:b,4,3,32,32"}, dict(VIT, num_frames=4)),
    "clip": ("AutoModel", {**IDS, **SQUARE}, dict(text_config=dict(TOWER, vocab_size=99), vision_config=TOWER | VIT)),
    "owlvit": (
        "OwlViTForObjectDetection",
        {**IDS, **SQUARE},
        dict(
            text_config=dict(TOWER, vocab_size=99, max_position_embeddings=32),
            vision_config=TOWER | VIT,
            projection_dim=32,
        ),
    ),
    "detr": (DETECT, IMAGE, dict(backbone_config=RESNET, num_queries=6)),
    "deformable_detr": (
        DETECT,
        {"pixel_values": "f:b,3,L,L"},
        dict(backbone_config=RESNET, num_queries=6, decoder_layers=2, d_model=64, hidden_size=None),
    ),
    "rt_detr_v2": (
        DETECT,
        {"pixel_values": "f:b,3,64,64"},
        dict(
            backbone_config=RESNET | {"model_type": "rt_detr_resnet"},
            num_queries=6,
            decoder_layers=2,
            encoder_hidden_dim=32,
            encoder_in_channels=[16, 32, 32],
            decoder_in_channels=[32] * 3,
        ),
    ),
    "yolos": (DETECT, IMAGE, dict(image_size=[32, 32], patch_size=8, num_detection_tokens=4)),
    "wav2vec2": ("AutoModelForCTC", WAVE, FRONT),
    "wavlm": ("AutoModel", WAVE, FRONT),
    "wav2vec2-conformer": ("AutoModel", WAVE, FRONT),
    "whisper": (
        "AutoModel",
        {"input_features": "f:b,80,40", "decoder_input_ids": "i99:b,m"},
        dict(max_source_positions=20),
    ),
    "encodec": (
        "AutoModel",
        {"input_values": "f:b,1,t"},
        dict(num_filters=4, upsampling_ratios=[4, 2], codebook_size=16, sampling_rate=800, target_bandwidths=[2.0]),
    ),
    "dac": (
        "AutoModel",
        {"input_values": "f:b,1,t"},
        dict(
            encoder_hidden_size=4,
            decoder_hidden_size=16,
            downsampling_ratios=[2, 4],
            n_codebooks=2,
            codebook_size=16,
            hidden_size=None,
        ),
    ),
    "speecht5_hifigan": (
        "SpeechT5HifiGan",
        {"spectrogram": "f:b,n,80"},
        dict(upsample_initial_channel=32, upsample_rates=[4, 2], upsample_kernel_sizes=[8, 4]),
    ),
    "patchtst": ("PatchTSTForPrediction", SERIES, dict(num_input_channels=3, patch_length=8, patch_stride=4)),
}
# Model type: opset. The TorchScript exporter cannot write those of ONLY_DYNAMO.
ONLY_DYNAMO = {"whisper": 23, "mamba2": 20, "patchtst": 20}
DYNAMO = {
    "llama": 23,
    "gpt_oss": 23,
    "dinov2": 23,
    "wav2vec2": 21,
    "mixtral": 20,
    "deberta-v2": 20,
    "t5": 18,
    "segformer": 18,
}


def models() -> Family:

    def maker(kind: str, **options) -> Maker:
        head, specs, settings = TRANSFORMERS[kind]
        if options.get("opset") == 23 and kind == "llama":  # onnxruntime's RotaryEmbedding does not broadcast
            specs = {k: v.replace(":b", ":1") for k, v in specs.items()}

        def make():
            default = transformers.AutoConfig.for_model(kind)
            chosen = {k: v for k, v in TINY.items() if hasattr(default, k)} | settings
            config = transformers.AutoConfig.for_model(kind, **{k: v for k, v in chosen.items() if v is not None})
            builder = getattr(transformers, head)
            return getattr(builder, "from_config", builder)(config)

        return partial(export, make, specs, call=lambda m, *args: m(**dict(zip(specs, args))), **options)

    yield from ((f"hf_{kind}", maker(kind)) for kind in TRANSFORMERS if kind not in ONLY_DYNAMO)
    for kind, opset in (DYNAMO | ONLY_DYNAMO).items():
        yield f"dynamo{opset}_{kind}", maker(kind, opset=opset, dynamo=True)
