"""Letting a step that centres columns centre frames too."""

from dataclasses import dataclass, replace

import numpy as np

from dasuite.domain import Domain
from dasuite.networks.frames import Framed
from dasuite.steps.base import Step


@dataclass(eq=False)
class AppendFrameMeans(Step):
    """Append each clip's mean frame to its columns."""

    def transform(self, domain: Domain) -> Framed:
        return domain.with_columns(np.hstack([domain.columns, domain.X.mean_frames()]))


@dataclass(eq=False)
class MoveFramesToMeans(Step):
    """Take those columns off again, and move each clip's frames by as much as they have moved."""

    def transform(self, domain: Domain) -> Framed:
        before = domain.X.mean_frames()
        vectors, after = np.split(domain.columns, [-before.shape[1]], axis=1)
        return replace(domain.X, vectors=vectors, offsets=(before - after).astype(np.float32))
