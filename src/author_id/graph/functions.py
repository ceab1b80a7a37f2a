"""Use a plain function as a cleaning step or a feature set."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from author_id.component import OnePassTransformer
from author_id.text.views import get_texts


class FunctionStep(OnePassTransformer):
    """The transformer behind a spec that has `function` in place of `class`.

    The function's first parameter selects its input. One that is named `text` or annotated `str`
    receives each text in turn. One that is named `texts` receives a Series of all texts. Any other
    receives the spec's whole `input`, by default the table of passages.

    Strings in the result replace the `text` column, which makes a cleaning step. Numbers, or a
    list or dict of numbers for each text, become a feature matrix.

    Args:
        function: The function to call.
        arguments: Further keyword arguments for `function`.

    Attributes:
        columns_: The feature names seen in training, if `function` returns named values.
    """

    def __init__(
        self, function: Callable[..., Any], arguments: Mapping[str, Any] | None = None
    ) -> None:
        # An unknown or missing argument is then reported before the run starts.
        inspect.signature(function).bind(None, **arguments or {})
        self.function = function
        self.arguments = arguments

    def fit_transform(self, X: Any, y: None = None, **resources: Any) -> Any:
        self.resources_ = resources
        result = self._call_function(X)
        is_table = isinstance(result, pd.DataFrame)
        self.columns_ = result.columns.tolist() if is_table and "document" not in result else None
        return self._convert_result(X, result)

    def transform(self, X: Any) -> Any:
        return self._convert_result(X, self._call_function(X))

    def _call_function(self, X: Any) -> Any:
        arguments = {**(self.arguments or {}), **self.resources_}
        parameter = next(iter(inspect.signature(self.function).parameters.values()))
        if parameter.name == "text" or parameter.annotation in (str, "str"):
            result = [self.function(text, **arguments) for text in get_texts(X, "text")]
        else:
            result = self.function(X["text"] if parameter.name == "texts" else X, **arguments)
        if isinstance(result, list) and result and isinstance(result[0], Mapping):
            # A key that only some texts have, as in a Counter, counts as 0 for the others.
            return pd.DataFrame(result).fillna(0)
        return result

    def _convert_result(self, X: Any, result: Any) -> Any:
        if self.columns_ is not None:
            return result.reindex(columns=self.columns_, fill_value=0).to_numpy(float)
        if not isinstance(result, list | pd.Series | np.ndarray):
            return result
        if isinstance(next(iter(result), None), str):
            return X.assign(text=pd.array(list(result), dtype="str"))
        values = np.array(list(result) if isinstance(result, pd.Series) else result, float)
        return values.reshape(len(values), -1)
