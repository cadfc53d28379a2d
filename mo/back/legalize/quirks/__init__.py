"""The nodes that a release or a device gets wrong, by subject. The rules that decompose them serve as workarounds."""

from mo.back.legalize.quirks import arithmetic, conversions, empty, movement, products

SUBJECTS = (arithmetic, conversions, empty, movement, products)
