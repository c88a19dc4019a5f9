"""Circular scores for trials that ran under another rule."""

from dataclasses import replace

from dasuite.evaluation.selection import CIRCULAR
from dasuite.planning.plan import PlannedStudy
from dasuite.results.study import StudyResult, Summary
from dasuite.search.runner import batches
from dasuite.search.trials import circular_scores
from dasuite.tracking import entries
from dasuite.workers import WorkerDied, Workers


def with_circular_scores(
    result: StudyResult, plan: PlannedStudy, rule: str, workers: Workers
) -> StudyResult:
    """If `rule` needs them, they are computed and stored with the trials, so this is done once."""
    if not result.lacks_circular_scores(rule):
        return result
    store, trials = result.store, {frozenset(t.params.items()): t for t in result.trials}
    objective = replace(plan.objective, protocol=result.protocol)
    for batch in batches(plan, [t.params for t in result.scored if CIRCULAR not in t.metrics]):
        workers.submit(batch, circular_scores, objective, batch)
    for batch, answer in workers.results():
        if isinstance(answer, WorkerDied):
            raise answer
        for params, scores in zip(batch, answer, strict=True):
            trial = trials[key := frozenset(params.items())]
            trials[key] = trial.model_copy(update={"metrics": trial.metrics | scores})
            store.client.log_batch(trial.run_id, entries.metrics(scores))
    result = replace(result, recorded=list(trials.values()))
    summary = Summary(trials=result.trials, pick=None).model_dump_json()
    store.connection.write(result.run_id, {"summary.json": summary.encode()})
    return result
