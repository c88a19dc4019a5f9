"""Extraction beside its peers, from the cache, and on a 25-minute recording. Whole processes."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import av
import pandas as pd
from measure import Cost, dasuite_command, measure
from real_pairs import DATA

import dasuite

LONG_SECONDS = 25 * 60


def ours(table: Path, *options: str) -> Cost:
    os.environ["DASUITE_CACHE"] = tempfile.mkdtemp(dir=table.parent)
    command = dasuite_command("extract", table, "-o", "ours.parquet", "--force", *options)
    return measure(command, table.parent)


def beside_peer(corpus: str, column: str, scratch: Path) -> None:
    files = pd.read_csv(DATA / corpus / "corpus.csv")[column].map((DATA / corpus).joinpath)
    files.to_csv(table := scratch / f"{corpus}.csv", index=False)
    script = Path(__file__).with_name("plain_extract.py").resolve()
    peer = measure([sys.executable, script, table, column], scratch)
    own = statistics.median_low(ours(table) for _ in range(3))
    started = time.perf_counter()
    dasuite.extract(table, quiet=True)
    print(
        f"{corpus}, {len(files)} {column} files: peer {peer}; dasuite {own}, "
        f"{peer.seconds / own.seconds:.1f}x; from the cache {time.perf_counter() - started:.2f} s",
        flush=True,
    )


def repeated(clip: Path, long: Path, length: float = LONG_SECONDS) -> None:
    """One clip's packets over and over, without encoding them again."""
    with av.open(clip) as source, av.open(long, "w") as target:
        streams = [target.add_stream_from_template(stream) for stream in source.streams]
        seconds = source.duration / av.time_base + 0.1
        for repeat in range(round(length / seconds)):
            source.seek(0)
            for packet in source.demux():
                if packet.dts is not None:
                    shift = round(repeat * seconds / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = streams[packet.stream.index]
                    target.mux(packet)


def main() -> None:
    os.environ.setdefault("DASUITE_FACE_MODELS", str(DATA / "face-models"))
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ["DASUITE_CACHE"] = folder
        beside_peer("rlt", "openface", scratch)
        beside_peer("emodb", "audio", scratch)
        repeated(DATA / "rlt" / "clips" / "trial_lie_002.mp4", scratch / "long.mp4")
        (table := scratch / "long.csv").write_text("video\nlong.mp4\n")
        views = [f"--view={view}" for view in ("audio", "visual", "is09", "mel")]
        cost = ours(table, *views)
        print(f"25 minutes of video, every view: {cost}; largest process {cost.largest:.2f} GB")


if __name__ == "__main__":
    main()
