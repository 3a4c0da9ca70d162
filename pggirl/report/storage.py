"""Fitted models as JSON. Loading builds only the classes listed here, and runs no code."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pggirl
from pggirl.core import DataError, ParameterError
from pggirl.core.estimator import is_fitted
from pggirl.data.writers import replacing
from pggirl.learning.fitting import LearningFit
from pggirl.report.soundness import PARTS, require_sound

FORMAT, VERSION = "pggirl model", 1
ESTIMATORS = tuple(PARTS)
# The series behind a clustering's distances are the user's data, and no part of the model.
_NOT_SAVED = ("_compared",)


def save_model(model: Any, path: str | Path) -> None:
    """Write a fitted estimator or learning rule as versioned JSON."""
    name = type(model).__name__
    if not (isinstance(model, LearningFit) or (name in ESTIMATORS and is_fitted(model))):
        raise ParameterError(
            f"Only a fitted {', '.join(ESTIMATORS)} or learning rule can be saved."
        )
    settings = {} if isinstance(model, LearningFit) else model.get_params()
    fitted = {k: v for k, v in vars(model).items() if k not in settings and k not in _NOT_SAVED}
    record = {"format": FORMAT, "version": VERSION, "pggirl": pggirl.__version__, "model": name}
    head = json.dumps(record | {"settings": _encode(settings)})[:-1]
    body = ",\n".join(
        f" {json.dumps(k)}: {json.dumps(_encode(v), allow_nan=False)}" for k, v in fitted.items()
    )
    with replacing(Path(path)) as draft:
        draft.write_text(f'{head},\n"fitted": {{\n{body}\n}}}}\n', "utf-8")


def load_model(path: str | Path) -> Any:
    """Read what `save_model` or `pggirl analyze` wrote."""
    try:
        record = json.loads(Path(path).read_text("utf-8"), object_hook=_decode)
        if record["format"] != FORMAT:
            raise ValueError("it is some other JSON")
        if record["version"] > VERSION:
            raise ValueError(
                f"its format {record['version']} is newer than this pggirl, so upgrade"
            )
        if record["model"] == LearningFit.__name__:
            model = LearningFit(**record["fitted"])
        elif record["model"] in ESTIMATORS:
            model = getattr(pggirl, record["model"])(**record["settings"])
            vars(model).update(record["fitted"])
        else:
            raise ValueError(f"there is no model {record['model']}")
        require_sound(model)
        str(model)  # fails here, not later, if a part is missing
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise DataError(
            f"Cannot load {path} as a pggirl model ({error}). Save it again with save_model."
        ) from None
    return model


def _encode(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return {"$table": _encode(value.to_dict("list")), "rows": len(value)}
    if isinstance(value, pd.Series):
        return {"$series": _encode(value.to_dict())}
    if isinstance(value, np.ndarray):
        return {"$array": _encode(value.tolist())}
    if isinstance(value, tuple):
        return {"$tuple": _encode(list(value))}
    if isinstance(value, dict):
        return {key: _encode(each) for key, each in value.items()}
    if isinstance(value, list | range | pd.Index):
        return [_encode(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    return (
        {"$float": str(value)} if isinstance(value, float) and not math.isfinite(value) else value
    )


def _decode(value: dict[str, Any]) -> Any:
    if "$table" in value:
        return pd.DataFrame(value["$table"], index=range(value["rows"]))
    readers: dict[str, Any] = {
        "$series": pd.Series,
        "$array": np.array,
        "$tuple": tuple,
        "$float": float,
    }
    return next((read(value[tag]) for tag, read in readers.items() if tag in value), value)
