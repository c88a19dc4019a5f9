"""Sentence embeddings, by a model in ONNX form."""
