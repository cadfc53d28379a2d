"""The quirks that shape lowering or an optimization, by subject. The others stand beside their workarounds."""
