"""onnxruntime's Tokenizer, which scikit-learn's text vectorizers are exported with."""

from __future__ import annotations

from typing import NoReturn

from mo.extend import SourceNode, UnsupportedError, Value, extractor


@extractor("Tokenizer", domain="com.microsoft", partial="refused, with the cut that lets the rest convert")
def tokenizer(x: Value, *, node: SourceNode, **attributes: object) -> NoReturn:
    raise UnsupportedError(
        "IR has no regular expressions",
        "Split the text in the application, and give the tokens with "
        f"--input '{node.outputs[0]}[{','.join('?' * (x.rank + 1))}]{{string}}'",
    )
