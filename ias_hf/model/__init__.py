"""The model and all that travels with a checkpoint: flat, and importing only torch and transformers."""
