"""One view of a pair of corpora as two domains, sent to the workers once for all its studies."""

import uuid
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from dasuite.corpora.pair import CorpusPair, ViewData
from dasuite.corpora.views import View
from dasuite.digests import fingerprint
from dasuite.domain import Domain, Role
from dasuite.evaluation.transfer import compare_cues
from dasuite.features.batch import BatchExtractor
from dasuite.networks.frames import Framed
from dasuite.protocols import PROTOCOLS
from dasuite.workers import Shared


@dataclass(frozen=True)
class StudyData:
    """`table` describes the rows. It no longer holds their features, which are in `domains`."""

    table: ViewData
    domains: Shared[tuple[Domain, Domain]]
    protocol: str
    digest: str
    cues: pd.DataFrame

    @classmethod
    def load(
        cls,
        pair: CorpusPair,
        view: View,
        alongside: list[View],
        frame_views: tuple[str, ...],
        extractor: BatchExtractor,
    ) -> Self:
        table = pair.select(view, alongside)
        # Format 1 scaled a pool as one corpus, and so must a pool that is its own target.
        by_table = pair.config.format > 1 and not table.same_rows

        def domain(role: Role, X: Any, corpora: np.ndarray) -> Domain:
            if frame_views:
                X = Framed.of(X, **pair.frames(table, frame_views, extractor, role))
            rows = table.source if role == "source" else table.target
            return Domain(
                X,
                role,
                y=rows.codes if role == "source" else None,
                name=rows.name,
                views=table.widths,
                ids=np.array(rows.ids, dtype=object),
                speakers=np.array(rows.speakers, dtype=object),
                corpora=corpora if by_table else None,
                shares=pair.target_shares if role == "target" else None,
                key=uuid.uuid4().hex,  # A cluster's workers and their caches outlive a sweep.
            )

        source = domain("source", table.X_source, table.source_corpora)
        target = (
            source.as_target(is_fold=True)
            if table.same_rows
            else domain("target", table.X_target, table.target_corpora)
        )
        stated = [source.corpora] * source.is_pooled + [target.shares] * (target.shares is not None)
        return cls(
            replace(table, X_source=np.empty(0), X_target=np.empty(0)),
            extractor.workers.share((source, target)),
            next(name for name, known in PROTOCOLS.items() if known.applies_to(source, target)),
            fingerprint(table.X_source, source.labels, table.X_target, table.view, *stated),
            compare_cues(table.X_source, table.X_target, table.names),
        )
