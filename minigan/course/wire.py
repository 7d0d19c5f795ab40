"""Cases and results as JSON, which cannot carry code from a student's process into the marker's."""

import json
from pathlib import Path
from typing import Any

import numpy as np

MOST_BYTES = 16 * 2**20


def dumps(value: Any) -> str:
    return json.dumps(value, default=_encode)


def loads(text: str) -> Any:
    return json.loads(text, object_hook=_decode)


def read(path: Path) -> Any:
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path.name} is larger than the limit of {MOST_BYTES // 2**20} MiB.")
    return loads(path.read_text(encoding="utf-8"))


def _encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {"$array": value.ravel().tolist(), "shape": value.shape}
    raise TypeError(f"a case can hold numbers, text and arrays, but not a {type(value).__name__}")


def _decode(fields: dict[str, Any]) -> Any:
    if "$array" in fields:
        return np.array(fields["$array"]).reshape(fields["shape"])
    return {name: tuple(v) if isinstance(v, list) else v for name, v in fields.items()}
