"""A dental clinic on WhatsApp: a burst, a reply that the gate withholds, and an attendant."""

from datetime import timedelta
from itertools import count

from django.conf import settings
from django.utils import timezone

from memory.engine.requests.declaring import read_request
from memory.engine.requests.receiving import ReceiveRequest
from memory.engine.requests.turns import read_load, read_save
from memory.engine.values import JsonObject
from memory.models.projects import Project
from memory.services.channel.receiving import receive
from memory.services.demo.script import call
from memory.services.turns.load import Loaded, load_context
from memory.services.turns.save import save_turn

_NAMES = {"threadId": "clinica:5511900000140", "contactId": "5511900000140", "profile": {"name": "Beatriz Nogueira"}}
_PROMPT = "Você é a recepcionista da Clínica Sorriso. Ofereça horários livres e agende consultas.\n\nMemória:\n"


class _Chat:
    def __init__(self, project: Project) -> None:
        self.project, self.now = project, timezone.now() - timedelta(minutes=12)
        self._ids = count(1)
        self._latest = ""

    def writes(self, *texts: str, role: str = "user") -> None:
        for text in texts:
            self.now, self._latest = self.now + timedelta(seconds=20), f"3EB0{next(self._ids):04}"
            request = read_request(ReceiveRequest, _NAMES | {"messageId": self._latest, "text": text, "role": role})
            receive(project=self.project, request=request, now=self.now)

    def agent_drafts(self, reply: str, *calls: JsonObject, retry_of: str = "") -> str:
        request = read_load(_NAMES | {"messageId": self._latest, "retryOf": retry_of})
        loaded = load_context(project=self.project, request=request, now=self.now)
        assert isinstance(loaded, Loaded)
        turn, self.now = str(loaded.execution.public_id), self.now + timedelta(seconds=3)
        body = _NAMES | {"id": turn, "output": reply, "toolCalls": list(calls), "gate": True}
        body["agent"] = {"model": "gpt-4.1-mini", "systemPrompt": _PROMPT + loaded.load.context}
        body["usage"] = {"promptTokens": 900 + len(loaded.load.context) // 4, "completionTokens": len(reply) // 3}
        # As an import, so that a sample never costs a call to the server's model.
        saving = read_save(body, max_calls=settings.MAX_TOOL_CALLS)
        save_turn(project=self.project, request=saving, imported=True, now=self.now)
        return turn


def play(project: Project) -> None:
    chat, today = _Chat(project), timezone.now().astimezone(project.zone).date()
    tuesday = today + timedelta(days=(1 - today.weekday()) % 7 or 7)
    chat.writes("oi", "queria marcar", "limpeza", "terça de manhã")
    free = call("listar_horarios", {"dia": str(tuesday)}, {"horarios": [f"{tuesday}T09:00", f"{tuesday}T10:30"]})
    chat.agent_drafts("Oi, Beatriz! Na terça tenho 9h e 10h30. Qual prefere?", free)
    chat.writes("pode marcar 9h")
    withheld = chat.agent_drafts("Agendado! Te esperamos na terça às 9h.")
    event = {"servico": "limpeza", "inicio": f"{tuesday}T09:00"}
    booking = call("criar_agendamento", event, {"id": "ag_7731", "status": "confirmado", **event})
    chat.agent_drafts("Sua limpeza está agendada para terça às 9h.", booking, retry_of=withheld)
    chat.writes("tem desconto no pix?")
    chat.writes("Oi, Beatriz, aqui é a Carla da recepção. No Pix fica R$ 150.", role="attendant")
    chat.writes("fechado! posso pagar na hora?")
