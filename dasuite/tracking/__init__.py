"""The only place that talks to MLflow."""

import logging
import os

# MLflow reads these as it loads, and by default reports usage and downloads a catalogue.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
# `calls.py` waits for a server. MLflow's own waits run in threads that Ctrl-C does not end.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")

# MLflow logs a page of traceback for a full disk, and then raises the error that we explain.
logging.getLogger("mlflow.store.db.utils").addFilter(lambda record: not record.exc_info)
