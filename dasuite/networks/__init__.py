"""The neural networks: their inputs, their layers and their training."""
