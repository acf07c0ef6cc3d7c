"""Models that can share their sums, and each one's part of those.

`a ~ x` and `b ~ x` both need Σx and Σx². Over the rows that are complete for both, the sums for the terms 1, x, a and b
are formed once, and each model takes from them the pairs of its own terms.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from regress.core.batch import Batch
from regress.core.jobs import Family, Job, union
from regress.core.vector import V
from regress.sums.accumulate import Accumulator, PartialSums, is_worth_holding
from regress.sums.add_up import watching
from regress.sums.plan import Plan, TablePlans
from regress.sums.triangle import TOTAL_WEIGHT, Pair, pair_of
from regress.terms.expression import Evaluator
from regress.terms.model import Model, Term

# A joint triangle has the pairs that no member wants too. Up to this many terms, they cost less than the reading.
_MOST_TERMS = 256


def families_of(models: Sequence[Model], jobs: Sequence[Job]) -> list[Family]:
    """Return the families among the models of one run, which all have the same weights, keys and test."""
    return [
        _family({place: models[place] for place in places}, [jobs[place] for place in places])
        for places in _relatives(models)
        if len(places) > 1
    ]


def _relatives(models: Sequence[Model]) -> Iterator[list[int]]:
    """Yield the places of models that differ only in their plain numeric terms, and have not too many of those."""
    alike: dict[object, list[int]] = {}
    for place, model in enumerate(models):
        plan = Plan.of(model)
        if plan.stacks_groups or not plan.keys:
            alike.setdefault(_use_of_labels(model), []).append(place)
    for places in alike.values():
        members: list[int] = []
        formulas: set[str] = set()
        for place in places:
            needed = {term.node.formula for term in models[place].bases}
            if members and len(formulas | needed) > max(_MOST_TERMS, 2 * len(needed)):
                yield members
                members = []
                formulas = set()
            members.append(place)
            formulas |= needed
        yield members


def _use_of_labels(model: Model) -> object:
    """Return a value that is equal for models that read the same labels, and have the same limits on their levels."""
    selection = model.selection()
    compared = frozenset((column, frozenset(texts)) for column, texts in selection.compared.items())
    derived = tuple(label.formula for label in model.derived.values())
    categories = tuple(term.formula for term in model.predictors if term.factors)
    return selection.labels, selection.vacant, compared, derived, categories, model.absorbed


def _family(models: dict[int, Model], jobs: list[Job]) -> Family:
    """Return the family of these models, which are keyed by their places. Its job sums all that any of them wants."""
    bases = {term.node.formula: term for model in models.values() for term in model.bases}
    place_of = {formula: place for place, formula in enumerate(bases)}
    plans = {job: Plan.of(model) for job, model in models.items()}
    tables: TablePlans = {}
    members = {}
    for job, model in models.items():
        places = [place_of[term.node.formula] for term in model.bases]
        wanted = plans[job].with_keys()
        for columns, pairs in wanted.items():
            tables.setdefault(columns, set()).update(_moved(pair, places) for pair in pairs)
        members[job] = partial(_part, wanted, places)

    # With keys, the members' triangles are among their tables.
    first = next(iter(models.values()))
    degree = 1 + sum(term.node.degree for term in bases.values() if term.node.args)
    powers = tuple(place_of[models[job].bases[place].node.formula] for job, place in _longest_powers(plans))
    plan = Plan(len(bases), first.keys, tables, is_dense=not first.keys, degree=degree, powers=powers)
    evaluate = partial(_evaluate, list(bases.values()), first)
    new_task = partial(Accumulator, plan, evaluate, first, may_hold=all(map(is_worth_holding, plans.values())))
    return Family(Job(union([job.selection for job in jobs]), watching(new_task, first)), dict(members))


def _longest_powers(plans: dict[int, Plan]) -> list[tuple[int, int]]:
    """Return the job and the place of x, x², x³ and so on, in the plan that has the most of those."""
    job = max(plans, key=lambda job: len(plans[job].powers))
    return [(job, place) for place in plans[job].powers]


def _evaluate(bases: list[Term], weigher: Model, batch: Batch[V]) -> tuple[list[V], V | None]:
    evaluator = Evaluator(batch)
    return [evaluator.checked(term.node, term.name) for term in bases], weigher.weigh(evaluator)


def _moved(pair: Pair, places: list[int]) -> Pair:
    i, j = pair
    return pair_of(places[i], places[j])


def _part(wanted: TablePlans, places: list[int], joint: PartialSums) -> PartialSums:
    """Return the sums of one member, whose terms have these places among the joint ones."""
    triangles = {key: sums.select(places) for key, sums in joint.triangles.items()}
    tables = {}
    for columns, pairs in wanted.items():
        if table := joint.tables.get(columns):
            if TOTAL_WEIGHT not in table.sums:  # The counts stand for it.
                pairs = pairs - {TOTAL_WEIGHT}
            tables[columns] = table._replace(sums={pair: table.of(_moved(pair, places)) for pair in sorted(pairs)})
    return PartialSums(triangles, tables, joint.held)
