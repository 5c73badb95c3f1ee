"""Fields that are not understood and must not be ignored, since a request for one customer would then cover all."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from memory.engine.errors import Refusal
from memory.engine.tools.names import name_words
from memory.engine.values import clip, word_set

_WHO = word_set("""
    thread session conversation chat contact user customer client person name namespace phone whatsapp email
    threadid sessionid contactid userid conversa contato usuario cliente nome telefone cpf
""")
_LONGEST_NAME = 60


def names_a_person(name: str) -> bool:
    return any(get_close_matches(word, _WHO, cutoff=0.8) for word in name_words(name[:_LONGEST_NAME]))


def refuse_unknown(names: Iterable[str], accepted: Collection[str]) -> None:
    for name in names:
        if name not in accepted:
            shown = clip(name, _LONGEST_NAME)
            meant = get_close_matches(shown, accepted, n=1)
            advice = f"Did you mean {meant[0]}?" if meant else f"It takes {', '.join(sorted(accepted))}."
            raise Refusal(
                f"This route has no field {shown}, and ignoring it would cover more people than you meant. {advice}",
                code="unknown_field",
                field=shown,
            )
