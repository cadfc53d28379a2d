"""What no IR can compute, because the runtime has fewer bits than the model."""
