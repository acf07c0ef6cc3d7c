"""The sum of the weights' logarithms: the one thing that aic and bic need, and that the sums do not hold."""

import math
from functools import partial

from regress.core.audit import Key
from regress.core.batch import AnyVector, Batch, Data
from regress.core.errors import RegressError
from regress.core.vector import Vector
from regress.sums.add_up import sum_again
from regress.sums.plan import Plan
from regress.sums.triangle import CONSTANT
from regress.terms.expression import ONE, Evaluator
from regress.terms.model import Model


def log_weights(data: Data, model: Model) -> dict[Key, float]:
    """For each group of a weighted model, from another pass over the rows."""
    sums = sum_again(data, model, Plan(2, model.keys, {}), partial(_one_and_log_weight, model))
    return {key: float(triangle.value(1, CONSTANT)) for key, (triangle, _) in sums.items()}


def _one_and_log_weight(model: Model, batch: Batch[AnyVector]) -> tuple[list[Vector], None]:
    evaluator = Evaluator(batch)
    weights = model.weigh(evaluator)
    assert weights
    try:
        return [evaluator.value(ONE), weights.call(_log_if_counted, [])], None
    except OverflowError:
        raise RegressError("a weight is beyond the range of a double") from None


def _log_if_counted(weight: float) -> float:
    return math.log(weight) if weight else 0.0
