import mo
from mo.calibration.settings import settings_for
from unit_tests.calibration.models import classifier, detector, language_model


def settings(model, **options):
    return settings_for(mo.convert_model(model, **options).graph)


def test_attention_makes_a_transformer():
    assert [settings(model()).is_transformer for model in (classifier, detector, language_model)] == [0, 0, 1]
    assert [settings(model()).has_skewed_activations for model in (classifier, detector)] == [0, 1]


def test_box_decoding_stays_in_floats_and_its_parts_are_judged_apart():
    found = settings(detector(), finegrain_fusing=".*_head")  # --quantize merges no layers
    assert {"stride", "anchor", "squash", "join"} <= set(found.float_layers)
    assert not {"box_head", "score_head"} & set(found.float_layers)
    assert (found.judged, found.unordered) == ({"found": ("found", "boxes", "scores")}, ())


def test_a_selection_is_judged_by_what_it_selects_from():
    found = settings(detector("t = Transpose <perm = [0,2,1]> (boxes)  found = NonMaxSuppression(t, scores, most)"))
    assert "scores" in found.judged["found"]
    assert "found" not in found.judged["found"]
    assert found.unordered == ("found",)
