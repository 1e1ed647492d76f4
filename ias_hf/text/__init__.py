"""Plain-text handling that needs no model and no torch."""
