"""The steps that methods are made of. They know domains and arrays, and nothing of sweeps."""

from dasuite.domain import Domain
from dasuite.steps.average import Average
from dasuite.steps.base import Step
from dasuite.steps.knn import KNN
from dasuite.steps.margin import MarginClassifier
from dasuite.steps.pipeline import Pipeline
from dasuite.steps.scale import Scale

__all__ = ["KNN", "Average", "Domain", "MarginClassifier", "Pipeline", "Scale", "Step"]
