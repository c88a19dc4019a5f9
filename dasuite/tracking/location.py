"""Where the runs are: `./mlruns`, or wherever `MLFLOW_TRACKING_URI` says."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

FOLDER = "mlruns"


def sqlite_uri(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix(), safe='/: ')}"


@dataclass(frozen=True)
class Location:
    """A store's address. `folder` is set only for `./mlruns`, whose files we manage."""

    uri: str
    folder: Path | None

    @classmethod
    def current(cls) -> "Location":
        if uri := os.environ.get("MLFLOW_TRACKING_URI"):
            return cls(uri, None)
        folder = Path(FOLDER).resolve()
        return cls(sqlite_uri(folder / "mlflow.db"), folder)

    def __str__(self) -> str:
        """Leave any password out of the address, since messages and links get shared."""
        return str(self.folder or re.sub("://[^/]*@", "://", self.uri).rstrip("/"))

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def database(self) -> Path | None:
        is_sqlite = self.uri.startswith("sqlite:///")
        return Path(unquote(urlsplit(self.uri).path[1:])).resolve() if is_sqlite else None

    @property
    def artifacts(self) -> str | None:
        return (self.folder / "artifacts").as_uri() if self.folder else None
