"""Pretrained speech models: their files, and their forward pass."""
