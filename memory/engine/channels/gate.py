"""The decision whether a draft goes out."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from memory.engine.channels.settings import ChannelSettings
from memory.engine.findings.catalog import CHECKS
from memory.engine.languages import language_of, plain
from memory.engine.records import Finding

# Neither says that something failed, since an action may have run and the customer would then ask for it again.
# The second is for a project that hands the thread to an attendant.
_SAFE_REPLIES = {
    "pt": (
        "Desculpe, preciso conferir essa informação antes de te passar. Quer que eu confira agora?",
        "Vou pedir para alguém da nossa equipe conferir isso e falar com você por aqui.",
    ),
    "es": (
        "Disculpa, necesito revisar esa información antes de dártela. ¿Quieres que la revise ahora?",
        "Voy a pedir a alguien de nuestro equipo que lo revise y te escriba por aquí.",
    ),
    "en": (
        "Sorry, I need to check that before I tell you. Shall I check it now?",
        "I will ask someone on our team to check this and write to you here.",
    ),
    "it": (
        "Scusa, devo verificare questa informazione prima di dartela. Vuoi che la verifichi ora?",
        "Chiedo a qualcuno del nostro team di verificare e di scriverti qui.",
    ),
}
_NO_REPLY = "agent_failed"


@dataclass(frozen=True, slots=True)
class Decision:
    next: Literal["send", "retry", "stop"]
    reason: Literal["finding", "superseded", "attendant"] | None = None
    # The codes that stopped the draft.
    findings: tuple[str, ...] = ()


def stopping(findings: Iterable[Finding], gate_on: Collection[str]) -> tuple[str, ...]:
    """A finding that rests on a guess has a lower severity than its kind's, and stops nothing."""
    solid = (fault.code for fault in findings if fault.severity == CHECKS[fault.code].severity)
    return tuple(dict.fromkeys(code for code in solid if code in gate_on))


def decide(
    *, draft: str, codes: tuple[str, ...], has_attendant: bool, is_superseded: bool, may_retry: bool
) -> Decision:
    if has_attendant or is_superseded:
        return Decision("stop", "attendant" if has_attendant else "superseded")
    # WhatsApp refuses an empty message, whatever the project has the gate stop.
    if codes := codes or (() if draft.strip() else (_NO_REPLY,)):
        return Decision("retry" if may_retry else "send", "finding", codes)
    return Decision("send")


def safe_reply(settings: ChannelSettings, conversation: str) -> str:
    return settings.safe_reply or _SAFE_REPLIES[language_of(plain(conversation))][settings.hand_off_on_stop]


def retry_note(codes: Iterable[str]) -> str:
    """It leaves the draft out, which a model would take for something that it had said."""
    faults = " ".join(f"{code}: {CHECKS[code].meaning}" for code in codes if code in CHECKS)
    return (
        f"Your first reply to this message was withheld and no action ran. {faults} "
        "Answer again: call the tool if an action is needed, and state only what results show."
    )
