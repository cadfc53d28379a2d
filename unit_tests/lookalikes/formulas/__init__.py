"""The formulas, by subject. Each is spelled as the runtime, or mo, expects it."""
