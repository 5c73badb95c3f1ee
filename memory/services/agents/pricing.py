"""What a turn cost. An unknown price gives no cost, never zero."""

from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module

from memory.engine.agents.report_settings import report_settings
from memory.engine.agents.usage import Share, shares
from memory.models.executions import Execution
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.services.jobs.queue import RetryLater, handler, report_progress
from memory.services.store.transactions import write_transaction
from memory.services.threads import totals

REPRICE_JOB = "reprice"
_BATCH = 200
Prices = Mapping[str, tuple[float, float]]


def price_turn(execution: Execution, project: Project) -> None:
    """Sets its model, tokens and cost from its usage and its version."""
    used = shares(execution.usage, execution.agent_version.model if execution.agent_version else "")
    execution.model, execution.tokens = used[0].model, sum(share.prompt + share.completion for share in used)
    costs = [cost_of(share, report_settings(project.report).prices) for share in used] if execution.usage else [None]
    execution.cost = None if None in costs else sum(filter(None, costs))


def cost_of(share: Share, own_prices: Prices) -> float | None:
    if share.cost is not None or not (share.model and share.prompt + share.completion):
        return share.cost
    if price := own_prices.get(share.model):
        return (share.prompt * price[0] + share.completion * price[1]) / 1e6
    library = import_module("genai_prices")  # It is large, and many servers never see a token count.
    usage = library.Usage(input_tokens=share.prompt, output_tokens=share.completion, cache_read_tokens=share.cached)
    # Gemini's names start with "models/", and OpenRouter's with their maker.
    name = share.model.removeprefix("models/")
    with suppress(LookupError):
        return float(library.calc_price(usage, name, provider_id="openrouter" if "/" in name else None).total_price)
    return None


@handler(REPRICE_JOB)
def price_again(job: Job) -> None:
    """After a project has changed its prices."""
    project = Project.objects.get(pk=job.project_id or 0)
    turns = Execution.objects.filter(project=project, tokens__gt=0, pk__gt=job.progress.get("after", 0))
    with write_transaction():
        batch = list(
            turns.select_for_update()
            .order_by("pk")
            .only("usage", "agent_version")
            .prefetch_related("agent_version")[:_BATCH]
        )
        for execution in batch:
            price_turn(execution, project)
        Execution.objects.bulk_update(batch, ["cost"])
        totals.count_again(Execution.objects.filter(pk__in=[execution.pk for execution in batch]))
    if len(batch) == _BATCH:
        report_progress(job, after=batch[-1].pk)
        raise RetryLater(0)
