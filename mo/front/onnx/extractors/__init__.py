"""The extractors of the standard operators. Each module holds one family; those named `_*` hold shared helpers."""

# By domain and module, so that a conversion imports only the families that its model uses.
OPERATORS = {
    "": {
        "activation": ("Celu Elu GeGLU Gelu HardSigmoid LeakyRelu PRelu Selu Shrink SwiGLU Swish ThresholdedRelu"),
        "attention": "Attention",
        "attention_linear": "LinearAttention",
        "bits": "BitCast BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor",
        "cast": "Cast CastLike",
        "containers": (
            "ConcatFromSequence Optional OptionalGetElement OptionalHasElement SequenceAt "
            "SequenceConstruct SequenceEmpty SequenceErase SequenceInsert SequenceLength "
            "SequenceMap SplitToSequence"
        ),
        "control_flow": "If Loop Scan",
        "convolution": "CausalConvWithState Conv ConvTranspose DeformConv",
        "cumulative": "CumProd CumSum LogCumSumExp",
        "detection": "MaxRoiPool NonMaxSuppression RoiAlign",
        "einsum": "Einsum",
        "elementwise": (
            "Abs Acos Acosh Add And Asin Asinh Atan Atanh Ceil Clip Cos Cosh Div Equal Erf Exp "
            "Expm1 Floor Greater GreaterOrEqual HardSwish IsInf IsNaN Less LessOrEqual Log Log1p "
            "Max Mean Min Mish Mod Mul Neg Not Or Pow Reciprocal Relu Round Sigmoid Sign Sin Sinh "
            "Softplus Softsign Sqrt Sub Sum Tan Tanh Where Xor"
        ),
        "grids": "AffineGrid GridSample",
        "indexing": ("Compress Gather GatherElements GatherND Scatter ScatterElements ScatterND TensorScatter"),
        "linear": "Det Gemm MatMul",
        "losses": "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss",
        "normalization": (
            "BatchNormalization GroupNormalization InstanceNormalization LRN LayerNormalization "
            "LpNormalization MeanVarianceNormalization RMSNormalization"
        ),
        "packing": "Pack Unpack",
        "padding": "CenterCropPad Pad",
        "pooling": "AveragePool GlobalAveragePool GlobalLpPool GlobalMaxPool LpPool MaxPool",
        "quantize": "DequantizeLinear DynamicQuantizeLinear QuantizeLinear",
        "quantize_packed": "DequantizePacked",
        "quantized_linear": "ConvInteger MatMulInteger QLinearConv QLinearMatMul",
        "random": ("Bernoulli Dropout Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike"),
        "recurrent": "GRU LSTM RNN",
        "reduction": (
            "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin "
            "ReduceProd ReduceSum ReduceSumSquare"
        ),
        "resize": "Resize Upsample",
        "rotary": "RotaryEmbedding",
        "search": "ArgMax ArgMin Hardmax NonZero OneHot TopK Unique",
        "shape": (
            "Concat DepthToSpace Expand Flatten Reshape Shape Size SpaceToDepth Squeeze Tile Transpose Unsqueeze"
        ),
        "signal": "DFT STFT",
        "slicing": "ReverseSequence Slice Split Trilu",
        "softmax": "LogSoftmax Softmax",
        "sources": "Const Constant ConstantOfShape EyeLike Identity Placeholder Range",
        "spectra": "BlackmanWindow HammingWindow HannWindow MelWeightMatrix",
        "text": "ImageDecoder RegexFullMatch StringConcat StringNormalizer StringSplit TfIdfVectorizer",
        "unpooling": "Col2Im MaxUnpool",
    },
}
