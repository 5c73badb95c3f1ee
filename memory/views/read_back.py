"""A message about what the agent will get comes from building its next context and looking."""

from collections.abc import Sequence

from django.contrib import messages
from django.http import HttpRequest
from django.utils.translation import gettext as _

from memory.engine.debugger.explain import Needle
from memory.engine.settings import resolve_settings
from memory.models.threads import Thread
from memory.services.turns.load import preview_load


def report_if_sent(request: HttpRequest, thread: Thread, texts: Sequence[str], *, block: str = "") -> None:
    """Says whether all of `texts` will be sent: in `block`, or else anywhere in the context."""
    found = _blocks_holding(thread, texts)
    if all(block in blocks if block else blocks for blocks in found):
        messages.success(request, _("Saved. With the project's settings, the agent gets it at the next load."))
    elif block and block not in resolve_settings(thread.project.settings)[0].blocks:
        message = _("Saved, but the agent will not get it: the block %(block)s is switched off in Settings.")
        messages.warning(request, message % {"block": block})
    else:
        message = _(
            "Saved, but the agent will not get it as written. A size limit, a block that is off or a correction "
            "changes it. “What would the agent get now?” shows the result."
        )
        messages.warning(request, message)


def report_if_gone(request: HttpRequest, thread: Thread, text: str) -> None:
    if blocks := _blocks_holding(thread, [text])[0]:
        message = _("Saved, but the same words are still sent in %(blocks)s.")
        messages.warning(request, message % {"blocks": ", ".join(blocks)})
    else:
        messages.success(request, _("Saved. The agent no longer gets it."))


def _blocks_holding(thread: Thread, texts: Sequence[str]) -> list[list[str]]:
    thread.refresh_from_db()
    settings = resolve_settings(thread.project.settings)[0]
    context = preview_load(thread, None if thread.is_group else thread.contact, "", settings).context
    return [Needle(text).blocks_holding(context) for text in texts]
