"""Where the runs are: `./mlruns`, or wherever `MLFLOW_TRACKING_URI` says."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import platformdirs

from dasuite.digests import fingerprint

FOLDER = "mlruns"
_FIRST_PORT = 5000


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

    @property
    def ui_port(self) -> int:
        """The port on which this user last served the store. Links name it."""
        with suppress(OSError, ValueError):
            return int(self._port_file.read_text())
        return _FIRST_PORT

    def remember_ui_port(self, port: int) -> None:
        with suppress(OSError):  # The UI is of use without it.
            self._port_file.parent.mkdir(parents=True, exist_ok=True)
            self._port_file.write_text(str(port))

    @property
    def _port_file(self) -> Path:
        return platformdirs.user_state_path("dasuite") / "ports" / fingerprint(str(self))
