"""`knn`: the classifier with no alignment."""

from dasuite.methods.aligner import Aligner


class Unaligned(Aligner):
    """A classifier on the scaled features themselves; k nearest neighbours by default."""
