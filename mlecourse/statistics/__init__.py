"""Models, and the inference that follows from a maximum."""
