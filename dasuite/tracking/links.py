"""Links into the MLflow UI."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlencode, urlsplit

from dasuite.tracking.location import Location

DEFAULT_PORT = 5000


@dataclass(frozen=True)
class Links:
    base: str

    @classmethod
    def to(cls, location: Location, port: int = DEFAULT_PORT) -> "Links":
        if not location.is_server:
            return cls(f"http://127.0.0.1:{port}")
        parts = urlsplit(location.uri)
        # Links are printed and shared, so a password in the address stays out of them.
        return cls(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}")

    def experiment(self, experiment: str) -> str:
        return f"{self.base}/{_page(f'experiments/{experiment}/runs')}"

    def run(self, experiment: str, run: str) -> str:
        return f"{self.base}/{run_page(experiment, run)}"


def run_page(experiment: str, run: str) -> str:
    return _page(f"experiments/{experiment}/runs/{run}")


def trials_page(experiment: str, study: str) -> str:
    """A study's trials as a flat list, best first."""
    return _page(
        f"experiments/{experiment}/runs",
        searchFilter=f"tags.mlflow.parentRunId = '{study}'",
        orderByKey="metrics.`score`",
        orderByAsc="false",
    )


def compare_page(experiment: str, runs: Sequence[str]) -> str:
    return _page("compare-runs", runs=json.dumps(runs), experiments=json.dumps([experiment]))


def _page(path: str, **query: str) -> str:
    # Without this a fresh browser opens on the GenAI view, which shows none of our runs.
    return f"#/{path}?{urlencode({**query, 'workflowType': 'machine_learning'}, quote_via=quote)}"
