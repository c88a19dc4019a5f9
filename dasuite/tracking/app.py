"""MLflow's server with `app.html` added to its page. `mlflow server --app-name dasuite` runs it."""

from pathlib import Path
from typing import Any


def create_app() -> Any:
    # MLflow's launcher imports this file too, and need not build a server.
    from mlflow.server import app
    from mlflow.server.fastapi_app import create_fastapi_app

    page = Path(str(app.static_folder), "index.html").read_text(encoding="utf-8")
    additions = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    app.view_functions["serve"] = lambda: page.replace("</head>", f"{additions}</head>")
    return create_fastapi_app(app)
