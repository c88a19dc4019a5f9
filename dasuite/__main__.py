import os
import sys

# `python -m` puts the current folder first on the path, where a stray `random.py` would be run.
# It stays only if dasuite itself was found there, since the workers must then find it too.
_here, _home = os.getcwd(), os.path.dirname(os.path.dirname(__file__))  # noqa: PTH109, PTH120
if not sys.flags.safe_path and sys.path[0] == _here != _home:
    del sys.path[0]

from dasuite.cli import main  # noqa: E402

main()
