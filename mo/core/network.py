"""The one place that imports networkx, so that `mo.startup` can make that cheap."""

from networkx.classes.multidigraph import MultiDiGraph

__all__ = ["MultiDiGraph"]
