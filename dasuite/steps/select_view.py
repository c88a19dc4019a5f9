"""The columns of one view."""

from dataclasses import dataclass

import numpy as np

from dasuite.domain import Domain
from dasuite.steps.base import Step


@dataclass(eq=False)
class SelectView(Step):
    """Keep the view that stands at `index` among the domain's views."""

    index: int

    def transform(self, domain: Domain) -> np.ndarray:
        ends = np.cumsum([0, *domain.views.values()])
        return domain.X[:, ends[self.index] : ends[self.index + 1]].copy()
