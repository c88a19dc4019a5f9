"""From recordings to tables and frames."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dasuite.api.output import written
from dasuite.console import Reporter
from dasuite.errors import InputError
from dasuite.tables.write import check_output
from dasuite.workers import Workers

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from dasuite.corpora.table import CorpusTable
    from dasuite.features.extractor import Extractor

Settings = str | Path | Mapping[str, Any] | None


def scan(
    folder: str | Path,
    pattern: str,
    output: str | Path,
    *,
    also: Sequence[str | Path] = (),
    force: bool = False,
    quiet: bool = False,
) -> "pd.DataFrame":
    """Write a corpus table from file names. `also` names more folders that hold companion files."""
    from dasuite.corpora.scan import scan_folder

    reporter, path = Reporter(quiet), Path(output)
    check_output(path, [], table=True)
    if path.exists() and not force:
        raise InputError(f"{path}: exists, and may hold your edits. Use --force to replace it.")
    folders = [Path(each).resolve() for each in (folder, *also)]
    table = scan_folder(folders[0], pattern, folders[1:], path.parent.resolve(), reporter)
    return written(table, output, reporter)


def extract(
    corpus: str | Path,
    output: str | Path | None = None,
    *,
    views: Sequence[str] = (),
    settings: Settings = None,
    preview: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
) -> "pd.DataFrame":
    """A corpus's clip features. `settings` is a sweep file, or a dict like its `extraction:`.

    `preview` draws contact sheets of the tracked faces beside `output`.
    """
    if output is not None:
        check_output(Path(output), [Path(corpus)], table=True)
    with _extracting(corpus, settings, Workers(workers, scheduler), quiet) as (table, extractor):
        from dasuite.corpora.extract import feature_table, write_preview

        features = feature_table(table, [views] if isinstance(views, str) else views, extractor)
        written(features, output, extractor.reporter)
        if preview:
            write_preview(table, Path(output or "preview"), extractor)
    return features


def frames(
    corpus: str | Path,
    view: str,
    *,
    settings: Settings = None,
    workers: int | None = None,
    quiet: bool = False,
) -> "dict[str, dict[str, np.ndarray]]":
    """The frames behind the view `mel` or `face`: for each clip that has it, named arrays."""
    with _extracting(corpus, settings, Workers(workers), quiet) as (table, extractor):
        from dasuite.corpora.extract import clip_frames

        return clip_frames(table, view, extractor)


@contextmanager
def _extracting(
    corpus: str | Path, settings: Settings, pool: Workers, quiet: bool
) -> "Iterator[tuple[CorpusTable, Extractor]]":
    with pool:
        pool.warm_up("dasuite.features.openface")
        from dasuite.corpora.extract import extraction_settings
        from dasuite.corpora.table import CorpusTable
        from dasuite.features.extractor import Extractor

        chosen, table = extraction_settings(settings), CorpusTable.read(Path(corpus))
        yield table, Extractor(chosen, pool, Reporter(quiet))
