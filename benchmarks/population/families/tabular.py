"""Pipelines of scikit-learn, LightGBM and XGBoost."""

from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
import onnx
import onnxmltools
import pandas
import skl2onnx
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import (
    cluster,
    compose,
    decomposition,
    ensemble,
    gaussian_process,
    impute,
    linear_model,
    mixture,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from ..inputs import SIZES, Family, draw, draws


def models() -> Family:

    x = draw({"X": "f:120,6"}, 0, 7)["X"]
    value = x[:, 0] + x[:, 1] * x[:, 2]
    label, sets = np.digitize(value, [-0.5, 0.5]), draws({"X": "f:n,6"})

    def fit(model, y, path: Path, zipmap=True):
        model.fit(x, y)
        if type(model).__module__.startswith("sklearn"):
            proto = skl2onnx.to_onnx(
                model, x[:1], options=None if zipmap else {"zipmap": False}, target_opset={"": 18, "ai.onnx.ml": 3}
            )
        else:
            write = getattr(onnxmltools, "convert_" + type(model).__module__.split(".")[0])
            proto = write(
                model, initial_types=[("X", FloatTensorType([None, 6]))], **({} if zipmap else {"zipmap": False})
            )
        onnx.save(proto, path)
        return sets

    classifiers = {
        "logistic": make_pipeline(
            impute.SimpleImputer(), preprocessing.StandardScaler(), linear_model.LogisticRegression()
        ),
        "forest": ensemble.RandomForestClassifier(8, max_depth=4, random_state=0),
        "svc": svm.SVC(probability=True, random_state=0),
        "mlp": neural_network.MLPClassifier((8,), max_iter=40, random_state=0),
        "bayes": naive_bayes.GaussianNB(),
        "knn": neighbors.KNeighborsClassifier(3),
        "lightgbm": lightgbm.LGBMClassifier(n_estimators=6, n_jobs=1, verbose=-1),
    }
    for name, model in classifiers.items():
        yield f"table_{name}_zipmap", partial(fit, model, label)
        yield f"table_{name}", partial(fit, model, label, zipmap=False)
    others = {
        "xgboost": (xgboost.XGBClassifier(n_estimators=6, n_jobs=1), label),
        "xgboost_regressor": (xgboost.XGBRegressor(n_estimators=6, n_jobs=1), value),
        "boosting_regressor": (ensemble.GradientBoostingRegressor(n_estimators=8), value),
        "ridge": (make_pipeline(preprocessing.PolynomialFeatures(), linear_model.Ridge()), value),
        "svr": (svm.SVR(), value),
        "gaussian_process": (gaussian_process.GaussianProcessRegressor(alpha=0.1, optimizer=None), value),
        "isolation_forest": (ensemble.IsolationForest(n_estimators=3, random_state=0), None),
        "pca_kmeans": (make_pipeline(decomposition.PCA(4), cluster.KMeans(3, random_state=0)), None),
        "mixture": (mixture.GaussianMixture(3, random_state=0), None),
        "bins": (
            make_pipeline(preprocessing.Normalizer(), preprocessing.KBinsDiscretizer(4, encode="onehot-dense")),
            None,
        ),
    }
    for name, (model, y) in others.items():
        yield f"table_{name}", partial(fit, model, y)

    def columns(path: Path):
        words = np.array(["red fox", "blue bird", "red bird sings"], object)
        frame = pandas.DataFrame({"size": x[:, 0], "colour": pandas.Series(words[label], dtype=object)})
        encoder = TfidfVectorizer(lowercase=False) if "tfidf" in str(path) else preprocessing.OneHotEncoder()
        steps = [
            ("size", preprocessing.StandardScaler(), ["size"]),
            ("colour", encoder, "colour" if "tfidf" in str(path) else ["colour"]),
        ]
        model = make_pipeline(compose.ColumnTransformer(steps), linear_model.Ridge()).fit(frame, value)
        onnx.save(skl2onnx.to_onnx(model, frame[:1], target_opset=18), path)
        return [{k: frame[[k]].to_numpy()[:n] for k in frame} for n in SIZES["n"]]

    yield "table_string_column", columns
    yield "table_tfidf", columns
