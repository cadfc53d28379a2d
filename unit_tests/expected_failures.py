"""The cases of ONNX's backend suite that do not pass, as patterns with their reasons."""

# An entry whose case starts to pass fails the suite.

# The conversion raises UnsupportedError.
REFUSED = {
    r"(string_|strnorm|regex_full_match|equal_string).*": "making strings, or comparing two inputs of them",
    r"image_decoder_.*": "IR has no operation that decodes images",
    r"cast.*FNUZ.*|cast.*_INT2.*|(de)?quantizelinear_int2": "IR has no FNUZ or int2 type for an input or output",
    r"bitcast_(float64_to_int64|int64_to_float64)": "the runtime has only 32 of the 64 bits",
    r"identity_opt|if_opt|loop16_seq_none|optional_get_element_optional_.*"
    r"|optional_has_element_(empty_optional|optional|tensor)_input": "an optional as an input or output",
    r"identity_sequence|loop13_seq|optional_get_element_sequence|sequence_(insert|map)_.*"
    r"|split_to_sequence_1": "a sequence of unknown length as an input or output",
    r"reduce_log_sum_exp_(float16_large_sum|empty_set)_expanded.*"
    r"|mish_expanded_ver29": "inner f64 that the analysis cannot show to be harmless",
    r"gradient_of_.*": "differentiating a graph is a training runtime's work",
}

# The result is wrong, and the conversion warns of it.
WARNED = {
    r"cast(like)?_FLOAT(16)?_to_DOUBLE.*|(expm1|log1p)_special_values_float64|logsoftmax_tied_maxima.*"
    r"|mod_float_edge_cases_fmod_0_float64": "the runtime clamps an infinite f64 result to the range of f32",
    r"log1p_near_negative_one_float64|logsoftmax_small_log_probability_float64_axis_-?\d(_expanded(_ver18)?)?"
    r"|sce_small_loss_float64_.*": "the runtime computes f64 in f32",
}

# The result is as right as any, but not the expected one.
DIFFERENT = {
    r"bernoulli.*|training_dropout(_default)?(_mask)?": "the expected values are the draws of NumPy's generator",
    r"dft(_axis|_inverse)?(_opset19)?": "f32 sums of hundreds cancel to within 1e-4, and 0 is expected within 1e-7",
    r"logsoftmax_small_log_probability_float32_axis_-?\d(_expanded(_ver18)?)?"
    r"|sce_small_loss_float32_.*": "log(1 + 3e-8) is 0 in f32, and the tolerance is only relative",
}

# Whether these pass depends on the processor, so each has a test that holds on all.
UNSTABLE_NETWORKS = {"squeezenet": "its 1000 logits are all 9.5e9, and the last bit of each decides the softmax"}
UNSTABLE_NODES = dict.fromkeys(
    ["geglu", "geglu_expanded", "geglu_approximate_none", "geglu_approximate_none_expanded"],
    "with AVX-512 the runtime's erf is off by a few 1e-7, and the suite allows 1e-7 near 0",
)
