"""The sum of the weights' logarithms: the one thing that aic and bic need, and that the sums do not hold."""

import math
from functools import partial
from typing import Any

from regress.core.audit import Key
from regress.core.batch import Batch, Data
from regress.core.errors import RegressError
from regress.statistics.linear_fit import LinearFit
from regress.sums.add_up import sum_again
from regress.sums.plan import Plan
from regress.terms.expression import ONE, Evaluator
from regress.terms.model import Model


def attach(data: Data, model: Model, fits: dict[Key, LinearFit]) -> None:
    if model.weights or model.sigma:
        for key, (sums, _) in sum_again(data, model, Plan(2, model.keys, {}), partial(_evaluate, model)).items():
            if key in fits:
                fits[key].log_weights = float(sums.value(1, 0))


def _log(weight: float) -> float:
    return math.log(weight) if weight else 0.0


def _evaluate(model: Model, batch: Batch[Any]) -> tuple[list[Any], None]:
    evaluator = Evaluator(batch)
    weights: Any = model.weigh(evaluator)
    try:
        return [evaluator.value(ONE), weights.call(_log, [])], None
    except OverflowError:
        raise RegressError("a weight is beyond the range of a double") from None
