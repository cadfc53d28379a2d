"""Extractors of the ONNX operators outside the standard domain."""

# By domain and module, so that a conversion imports only the families that its model uses.
OPERATORS = {
    "": {
        "fused_norms": "SimplifiedLayerNormalization",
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
        "fused": "BiasGelu FastGelu FusedConv FusedGemm FusedMatMul Gelu QuickGelu TransposeMatMul",
        "fused_norms": (
            "EmbedLayerNormalization QEmbedLayerNormalization SimplifiedLayerNormalization "
            "SkipLayerNormalization SkipSimplifiedLayerNormalization"
        ),
        "group_query": "GroupQueryAttention RotaryEmbedding",
        "multi_head": "Attention MultiHeadAttention QAttention",
        "qlinear": (
            "DequantizeLinear DynamicQuantizeMatMul MatMulIntegerToFloat QGemm QLinearAdd "
            "QLinearAveragePool QLinearConcat QLinearConv QLinearGlobalAveragePool "
            "QLinearLeakyRelu QLinearMul QLinearSigmoid QLinearSoftmax QLinearWhere QuantizeLinear"
        ),
        "quantized_weights": "GatherBlockQuantized MatMulNBits",
        "tokenizer": "Tokenizer",
    },
}
