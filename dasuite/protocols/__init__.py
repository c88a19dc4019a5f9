"""How a method is evaluated. Protocols own every loop over folds."""

from dasuite.protocols.base import Protocol
from dasuite.protocols.cross_corpus import CrossCorpus
from dasuite.protocols.within_corpus import WithinCorpus

# A study takes the first whose `applies_to` accepts its corpora.
PROTOCOLS: dict[str, type[Protocol]] = {"within-corpus": WithinCorpus, "cross-corpus": CrossCorpus}

__all__ = ["PROTOCOLS", "CrossCorpus", "Protocol", "WithinCorpus"]
