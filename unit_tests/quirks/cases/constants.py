from unit_tests.quirks.showing import shows
from unit_tests.support import parse, positive


@shows("constant-of-dynamic-size")
def _():
    text = "g () => (int64[?, 3] y) { s = Softmax(scores) y = NonMaxSuppression(boxes, s, most) }"
    return parse(text, boxes=positive(1, 9, 4), scores=positive(1, 2, 9), most=[3]), {}
