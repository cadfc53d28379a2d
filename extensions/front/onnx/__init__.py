"""Extractors of the ONNX operators outside the standard domain."""

# By domain and module, so that a conversion imports only the families that its model uses.
OPERATORS = {
    "": {
        "aten": "ATen",
        "detectron": (
            "ExperimentalDetectronDetectionOutput ExperimentalDetectronGenerateProposalsSingleImage "
            "ExperimentalDetectronPriorGridGenerator ExperimentalDetectronROIFeatureExtractor "
            "ExperimentalDetectronTopKROIs GenerateProposals"
        ),
        "experimental": (
            "Affine ConstantFill Crop DynamicSlice ImageScaler IsFinite ParametricSoftplus Scale ScaledTanh"
        ),
        "fused_norms": "SimplifiedLayerNormalization",
        "openvino_layers": "DeformableConv2D ExperimentalDetectronGroupNorm FakeQuantize GroupNorm Normalize",
        "single_shot": "DetectionOutput PriorBox PriorBoxClustered",
    },
    "ai.onnx.ml": {
        "encoders": "CastMap CategoryMapper DictVectorizer LabelEncoder OneHotEncoder ZipMap",
        "features": "ArrayFeatureExtractor Binarizer FeatureVectorizer Imputer Normalizer Scaler",
        "linear_models": "LinearClassifier LinearRegressor",
        "svm": "SVMClassifier SVMRegressor",
        "tree_models": "TreeEnsembleClassifier TreeEnsembleRegressor",
        "trees": "TreeEnsemble",
    },
    "ai.onnx.preview": {
        "flex_attention": "FlexAttention",
    },
    "ai.onnx.preview.training": {
        "training": "Adagrad Adam Momentum",
    },
    "com.microsoft": {
        "bifurcation": "BifurcationDetector",
        "diffusion": "BiasAdd BiasSplitGelu GemmFastGelu GroupNorm NhwcConv SkipGroupNorm",
        "experts": "MoE QMoE",
        "forerunners": "CDist ExpandDims GatherND GridSample NhwcMaxPool Pad Range Trilu UnfoldTensor Unique",
        "fused": "BiasGelu FastGelu FusedConv FusedGemm FusedMatMul Gelu QuickGelu TransposeMatMul",
        "fused_norms": (
            "EmbedLayerNormalization QEmbedLayerNormalization SimplifiedLayerNormalization SkipLayerNormalization "
            "SkipSimplifiedLayerNormalization"
        ),
        "gated": (
            "CausalConvWithState GatedAdd GatedDeltaNet GatedRMSNorm LinearAttention LinearAttentionGate ScaledSiLU"
        ),
        "group_query": "GroupQueryAttention RotaryEmbedding",
        "multi_head": "Attention MultiHeadAttention QAttention",
        "multimodal_rotary": "MRotaryEmbedding",
        "qlinear": (
            "DequantizeLinear DynamicQuantizeMatMul MatMulIntegerToFloat QGemm QLinearAdd QLinearAveragePool "
            "QLinearConcat QLinearConv QLinearGlobalAveragePool QLinearLeakyRelu QLinearMul QLinearSigmoid "
            "QLinearSoftmax QLinearWhere QuantizeLinear"
        ),
        "quantized_layers": "DynamicQuantizeLSTM MatMulBnb4 QLinearReduceMean",
        "quantized_weights": "GatherBlockQuantized MatMulNBits",
        "tokenizer": "Tokenizer",
    },
    "mmdeploy": {
        "rotated_boxes": "MMCVRoIAlignRotated NMSRotated",
    },
    "org.openvinotoolkit": {
        "detectron": (
            "ExperimentalDetectronDetectionOutput ExperimentalDetectronGenerateProposalsSingleImage "
            "ExperimentalDetectronPriorGridGenerator ExperimentalDetectronROIFeatureExtractor "
            "ExperimentalDetectronTopKROIs GenerateProposals"
        ),
        "openvino_layers": "DeformableConv2D ExperimentalDetectronGroupNorm FakeQuantize GroupNorm Normalize Swish",
        "single_shot": "DetectionOutput PriorBox PriorBoxClustered",
    },
    "org.pytorch.aten": {
        "aten": "ATen adaptive_avg_pool2d",
    },
}
