"""A YAML file as plain data that can say on which line each value stood.

Scalars stay text, since YAML would read the label `no` as false and the speaker `007` as 7.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from dasuite.errors import InputError

MAX_BYTES = 2**20
MAX_VALUES = 200_000
MAX_CHARACTERS = 2_000_000
MAX_DEPTH = 30

Place = Sequence[str | int]  # These keys and indices lead from the top of the file to a value.


@dataclass(frozen=True)
class Document:
    path: Path
    text: str
    root: yaml.Node

    @classmethod
    def read(cls, path: Path) -> "Document":
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path}: larger than the limit of 1 MB for a sweep file.")
            text = path.read_text(encoding="utf-8-sig")
            root = yaml.compose(text, Loader=yaml.BaseLoader)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from error
        except RecursionError as error:
            raise InputError(f"{path}: nested deeper than {MAX_DEPTH} levels.") from error
        except yaml.MarkedYAMLError as error:
            line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
            cause = ", ".join(filter(None, (error.context, error.problem)))
            hint = " Indent with spaces, not tabs." if "'\\t'" in cause else ""
            if "alias" in cause or "'*'" in cause:
                hint = " Put quotes round a value that starts with *."
            raise InputError(f"{path}{line}: not valid YAML: {cause}.{hint}") from error
        except yaml.YAMLError as error:
            raise InputError(f"{path}: not valid YAML: {error}.") from error
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path}: expected keys such as `source:`, `target:` and `studies:`.")
        return cls(path, text, root)

    def data(self) -> dict[str, Any]:
        values = characters = 0

        def convert(node: yaml.Node, depth: int) -> Any:
            nonlocal values, characters
            values += 1
            texts = [key for key, _ in node.value] if isinstance(node, yaml.MappingNode) else [node]
            characters += sum(len(t.value) for t in texts if isinstance(t, yaml.ScalarNode))
            if values > MAX_VALUES or characters > MAX_CHARACTERS or depth > MAX_DEPTH:
                limits = (
                    f"{MAX_VALUES:,} values, {MAX_CHARACTERS:,} characters or {MAX_DEPTH} levels"
                )
                raise self._error(node, f"with its aliases expanded, the file exceeds {limits}.")
            if isinstance(node, yaml.ScalarNode):
                return (
                    None if node.style is None and node.value in ("", "~", "null") else node.value
                )
            if isinstance(node, yaml.SequenceNode):
                return [convert(item, depth + 1) for item in node.value]
            merged: dict[str, Any] = {}
            explicit: dict[str, Any] = {}
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise self._error(key, "a key must be a name.")
                if key.value in explicit:
                    raise self._error(key, f"{key.value!r} is given twice.")
                item = convert(value, depth + 1)
                if key.value == "<<" and isinstance(item, dict):
                    merged |= item
                else:
                    explicit[key.value] = item
            return merged | explicit

        return convert(self.root, 0)

    def line(self, place: Place) -> int:
        """Return the line of a key or, if the file lacks that key, of its nearest parent."""
        node, line = self.root, self.root.start_mark.line
        for step in place:
            if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                node = node.value[step]
                line = node.start_mark.line
            elif isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if key.value.lower() == str(step).lower():
                        node, line = value, key.start_mark.line
        return line + 1

    def _error(self, node: yaml.Node, cause: str) -> InputError:
        return InputError(f"{self.path}, line {node.start_mark.line + 1}: {cause}")
