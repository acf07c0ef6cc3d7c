"""From a model's sums to its finished fits, with any further passes that their errors need."""

from fractions import Fraction
from typing import NamedTuple

from regress.core.audit import Key
from regress.core.batch import Data
from regress.core.errors import counted
from regress.core.notes import Notes
from regress.solver.solution import Accuracy
from regress.statistics.covariance import Covariance
from regress.statistics.fits import Fits, GroupFit
from regress.statistics.fitter import Fitter
from regress.statistics.levels_used import design_of
from regress.sums.add_up import ModelSums
from regress.terms.model import Model


class Needs(NamedTuple):
    """What a run will ask of its fits."""

    accuracy: Accuracy
    sandwich: bool = False  # robust or clustered errors
    log_weights: bool = False
    all_at_once: bool = False  # every group's fit in memory
    lags: int | None = None  # if the sandwich is Newey and West's
    durbin_watson: bool = False


def solve(data: Data | None, sums: ModelSums, needs: Needs, notes: Notes) -> Fits:
    """`data` is None for stored sums. A model without groups is solved here, and its failure is an error."""
    fits = Fits(sums, Fitter(design_of(sums, notes), sums.rounded, needs.accuracy))
    reads_again = needs.sandwich or needs.log_weights or needs.durbin_watson
    if sums.model.keys and not (reads_again or needs.all_at_once):
        return fits
    if data and reads_again and fits.has_many_groups:
        from regress.fast.stacks.completed import completed_fits

        if completed := completed_fits(data, fits, needs):
            return Fits(sums, fits.fitter, list(completed)) if needs.all_at_once else completed
    solved = list(fits)
    if not sums.model.keys and not solved[0].fit:
        raise notes.failure(solved[0].failure, _remedy(sums.model))
    fits = Fits(sums, fits.fitter, solved)
    if data and reads_again:
        return Fits(sums, fits.fitter, _completed(data, fits, needs, notes))
    return fits


def _remedy(model: Model) -> str:
    if len(model.predictors) < 2:
        return ""
    return "leave a term out of the formula" if model.has_formula else "choose fewer terms with -x"


def _completed(data: Data, fits: Fits, needs: Needs, notes: Notes) -> list[GroupFit]:
    """With what only the rows can tell."""
    covariances: dict[Key, Covariance] = {}
    if needs.sandwich:
        from regress.statistics.sandwich import sandwiches

        covariances, singletons = sandwiches(data, fits.sums, fits.design, fits.by_key(), needs.lags)
        if singletons:
            notes.append(f"the errors do not count {counted(singletons, 'row')} alone in a level of an absorbed column")
    logs: dict[Key, float] = {}
    if needs.log_weights:
        from regress.statistics.likelihood import log_weights

        logs = log_weights(data, fits.model)
    dws: dict[Key, Fraction] = {}
    if needs.durbin_watson:
        from regress.statistics.serial import durbin_watson

        dws = durbin_watson(data, fits.design, fits.by_key())

    def completed(group: GroupFit) -> GroupFit:
        if not group.fit:
            return group
        fit = group.fit.completed(covariances.get(group.key), logs.get(group.key, 0.0), dws.get(group.key))
        return group._replace(fit=fit)

    return [*map(completed, fits)]
