"""The models that a project uses: its own choice, or else the server's."""

from django.conf import settings

from memory.engine.errors import Refusal
from memory.engine.snapshot import Message
from memory.engine.summaries.answers import read_answer
from memory.engine.summaries.material import Material, TurnText
from memory.engine.summaries.prompts import build_prompt, schema_of
from memory.engine.values import gettext_noop
from memory.models.projects import Project
from memory.models.summaries import ModelChoice, ModelFailure
from memory.providers.embeddings import embed
from memory.providers.endpoint import Endpoint
from memory.providers.http import OutgoingError
from memory.services.jobs.queue import enqueue
from memory.services.projects.asking import ask_for_json
from memory.services.projects.audit import Area, audit
from memory.services.projects.outgoing import may_reach_private
from memory.services.store.crypto import decrypt, encrypt
from memory.services.store.transactions import write_transaction

Purpose = ModelChoice.Purpose
EMBED_JOB = "embed"
_TEST_SECONDS = 25
_SAMPLE = Material(
    "active",
    (
        TurnText(
            1, (Message("user", "I need a haircut on Friday."), Message("assistant", "We have 2 pm. Shall I book?"))
        ),
    ),
)


def has_model(project_pk: int, purpose: Purpose) -> bool:
    return server_endpoint(purpose) is not None or model_name(project_pk, purpose) is not None


def model_name(project_pk: int, purpose: Purpose) -> str | None:
    return model.model if (model := _model_for(project_pk, purpose)) else None


def endpoint_for(project_pk: int, purpose: Purpose) -> Endpoint | None:
    """The server's key never goes to an address that a project chose."""
    choice = _model_for(project_pk, purpose)
    if not isinstance(choice, ModelChoice):
        return choice
    try:
        return endpoint_at(choice.url, choice.model, decrypt(choice.key_encrypted), choice.workspace)
    except Refusal:
        message = gettext_noop("The model's key was stored under another server secret. Enter it again.")
        raise OutgoingError(message) from None


def chosen_model(project_pk: int, purpose: Purpose) -> ModelChoice | None:
    return ModelChoice.objects.filter(project=project_pk, purpose=purpose).first()


def server_endpoint(purpose: Purpose) -> Endpoint | None:
    url, model, key = {
        Purpose.SUMMARIES: (settings.SLM_URL, settings.SLM_MODEL, settings.SLM_KEY),
        Purpose.EMBEDDINGS: (settings.EMBEDDINGS_URL, settings.EMBEDDINGS_MODEL, settings.EMBEDDINGS_KEY),
        Purpose.AGENT: (settings.AGENT_URL, settings.AGENT_MODEL, settings.AGENT_KEY),
    }[purpose]
    return endpoint_at(url, model, key) if url else None


def _model_for(project_pk: int, purpose: Purpose) -> ModelChoice | Endpoint | None:
    """With no model of its own, a review is left to the summary model."""
    found = chosen_model(project_pk, purpose) or server_endpoint(purpose)
    return _model_for(project_pk, Purpose.SUMMARIES) if found is None and purpose == Purpose.AGENT else found


def endpoint_at(url: str, model: str, key: str, workspace: str = "") -> Endpoint:
    return Endpoint(url, model, key, may_reach_private(url), workspace)


def queue_embedding(project_pk: int) -> None:
    if has_model(project_pk, Purpose.EMBEDDINGS):
        enqueue(EMBED_JOB, key=project_pk, project=Project(pk=project_pk))


def choose_model(*, project: Project, purpose: Purpose, endpoint: Endpoint | None, actor: str) -> None:
    """With no endpoint, the project goes back to the server's."""
    with write_transaction():
        ModelChoice.objects.filter(project=project, purpose=purpose).delete()
        ModelFailure.objects.filter(project=project, purpose=purpose).delete()
        if endpoint:
            ModelChoice.objects.create(
                project=project,
                purpose=purpose,
                url=endpoint.url,
                model=endpoint.model,
                key_encrypted=encrypt(endpoint.key),
                workspace=endpoint.workspace,
            )
        if purpose == Purpose.EMBEDDINGS:
            action = gettext_noop("Set the embeddings model to %(model)s")
            enqueue(EMBED_JOB, key=f"{project.pk}:chosen", project=project)
        elif purpose == Purpose.AGENT:
            action = gettext_noop("Set the review model to %(model)s")
        else:
            action = gettext_noop("Set the summary model to %(model)s")
        audit(project, actor, Area.SETTINGS, action, model=endpoint.model if endpoint else "-")


def try_summary_model(endpoint: Endpoint) -> str:
    """The model's summary of a made-up exchange."""
    prompt = build_prompt(_SAMPLE, input_chars=4000, summary_chars=400)
    answer = ask_for_json(endpoint, prompt.messages, schema=schema_of("active"), max_tokens=1000, timeout=_TEST_SECONDS)
    reading = read_answer(answer.text, kind="active", source=prompt.input, language="en", limit=400)
    if reading.errors or not reading.text:
        raise OutgoingError(gettext_noop("The model answered, but not with a usable summary. Try a larger model."))
    return reading.text


def try_embeddings_model(endpoint: Endpoint) -> int:
    """The number of dimensions in the model's vectors."""
    return len(embed(endpoint, ["A haircut on Friday"], timeout=_TEST_SECONDS)[0])
