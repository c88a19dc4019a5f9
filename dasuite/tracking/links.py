"""Links into the MLflow UI."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from dasuite.tracking.location import Location

DEFAULT_PORT = 5000
OVERVIEW = "dasuite"
_UARS = [f"metrics.`{part}/uar`" for part in ("source", "target", "baseline", "scaled")]


@dataclass(frozen=True)
class Links:
    base: str

    @classmethod
    def to(cls, location: Location, port: int = DEFAULT_PORT) -> "Links":
        return cls(str(location) if location.is_server else f"http://127.0.0.1:{port}")

    def experiment(self, experiment: str) -> str:
        return f"{self.base}/{runs_page(experiment, OVERVIEW)}"

    def run(self, experiment: str, run: str) -> str:
        return f"{self.base}/" + _page(f"experiments/{experiment}/runs/{run}")


def runs_page(experiment: str, view: str) -> str:
    return _page(f"experiments/{experiment}/runs", viewStateShareKey=view)


def overview() -> tuple[str, str]:
    """Return the view that sorts studies above trials, since the UI loads only a hundred runs."""
    columns = ["tags.`recommended`", "tags.`pick`", *_UARS, "metrics.`oracle/uar`"]
    return _view(OVERVIEW, columns, orderByKey="tags.`dasuite.kind`", orderByAsc=True)


def trials_view(study: str, parameters: Sequence[str]) -> tuple[str, str]:
    """Return the view of one study's trials, best first."""
    return _view(
        study,
        [*(f"params.`{name}`" for name in parameters), *_UARS],
        searchFilter=f"tags.mlflow.parentRunId = '{study}'",
        orderByKey="metrics.`score`",
        orderByAsc=False,
    )


def _view(key: str, columns: Sequence[str], **facets: object) -> tuple[str, str]:
    """Return a saved view of the runs table, as the experiment tag that the UI reads."""
    return f"mlflow.sharedViewState.{key}", json.dumps({"selectedColumns": columns, **facets})


def compare_page(experiment: str, runs: Sequence[str]) -> str:
    return _page("compare-runs", runs=json.dumps(runs), experiments=json.dumps([experiment]))


def _page(path: str, **query: str) -> str:
    # Without this a fresh browser opens on the GenAI view, which shows none of our runs.
    return f"#/{path}?{urlencode({**query, 'workflowType': 'machine_learning'}, quote_via=quote)}"
