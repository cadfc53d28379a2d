"""`python -m benchmarks.zoo` gets real models; `python -m benchmarks.compare` measures mo beside ovc."""
