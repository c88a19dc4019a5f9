"""Folds, metrics, selection and statistics."""
