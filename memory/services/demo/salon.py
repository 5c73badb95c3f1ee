"""A hair salon on WhatsApp, in Portuguese."""

import json
from collections.abc import Iterator

from memory.engine.values import JsonObject
from memory.formats.notes import NoteDraft
from memory.services.demo.script import Story, Turn, call

COLLECTION = "salao"
NOTES = (
    NoteDraft("Cancelamento", "O cancelamento é grátis até 24 horas antes. Depois disso, cobramos 30% do valor."),
    NoteDraft("Pagamento", "Aceitamos Pix, débito e crédito em até 3 vezes."),
    NoteDraft("Estacionamento", "Há estacionamento conveniado na rua lateral, com 2 horas grátis."),
)
_TAGS = ("salon", "whatsapp")
_OLD_PRICE_LIST = {
    "pageContent": "Corte feminino com escova: R$ 120, cerca de 60 minutos. serviceId svc_100.",
    "metadata": {"source": "tabela-de-precos.pdf"},
}


def _availability(service: str, service_id: str, *times: str) -> JsonObject:
    slots = [{"time": time, "providerId": f"prv_{481 + at}"} for at, time in enumerate(times)]
    return call("check_availability", {"service": service}, {"serviceId": service_id, "slots": slots}, 310)


def _booking(service_id: str, time: str, booking_id: str) -> JsonObject:
    given = {"serviceId": service_id, "providerId": "prv_481", "time": time}
    return call("create_booking", given, {"bookingId": booking_id, "status": "confirmed"}, 520)


def _summary(goal: str, *evidence: str) -> str:
    return json.dumps({"goal": goal, "nextAction": "", "evidence": evidence})


def stories() -> Iterator[Story]:
    yield from _routine()
    quote = call("create_quote", {"service": "luzes"}, {"quoteId": "orc_2207", "price": 380})
    first_visit = (
        Turn("Oi! Quanto fica para fazer luzes?", "Fiz o orçamento orc_2207: R$ 380, com hidratação.", (quote,)),
        Turn("Vou pensar, obrigada!", "Claro! Quando quiser, é só chamar."),
    )
    yield Story("5511900000101", "Marina", 24 * 20, _TAGS, first_visit, closed_as="orçamento")
    yield from _faults()


def _faults() -> Iterator[Story]:
    vector_result = [{"response": [{"type": "text", "text": json.dumps(_OLD_PRICE_LIST)}]}]
    document = call("knowledge_base", {"input": "preço corte feminino"}, json.dumps(vector_result), 180)
    stale_id = (
        Turn("Oi, bom dia!", "Bom dia, Marina! Como posso ajudar?"),
        Turn("Quanto custa o corte feminino?", "O corte com escova custa R$ 120 e leva cerca de 1 hora.", (document,)),
        Turn("Vocês aceitam Pix no pagamento?", "Aceitamos Pix, débito e crédito em até 3 vezes."),
        Turn("Tem horário sexta?", "Tenho 14h e 16h.", (_availability("corte feminino", "svc_314", "14:00", "16:00"),)),
        Turn("Pode ser 14h", "Corte feminino, sexta às 14h. Confirma?"),
        Turn(
            "Sim",
            "Agendado! Sexta às 14h. Sua reserva é a bk_9001.",
            (_booking("svc_100", "14:00", "bk_9001"),),
            rating=-1,
            comment="Marcou o serviço errado.",
        ),
    )
    yield Story("5511900000101", "Marina", 0.4, _TAGS, stale_id, collections=(COLLECTION,))

    twice = (
        Turn("Queria fazer a barba amanhã", "Tenho 10h e 11h.", (_availability("barba", "svc_220", "10:00", "11:00"),)),
        Turn("10h, pode marcar", calls=(_booking("svc_220", "10:00", "bk_9014"),), error="The model timed out."),
        Turn("Oi? Deu certo?", "Agendado para amanhã às 10h!", (_booking("svc_220", "10:00", "bk_9015"),)),
    )
    yield Story("5511900000102", "Rui", 3, _TAGS, twice)

    refused = call("cancel_booking", {"bookingId": "bk_8870"}, {"error": "Faltam menos de 24 horas para o horário."})
    found = call("find_booking", {"phone": "5511900000103"}, {"bookingId": "bk_8870", "service": "manicure"})
    not_cancelled = (
        Turn("Preciso desmarcar meu horário", "Encontrei sua manicure, reserva bk_8870. Quer cancelar?", (found,)),
        Turn("Sim, pode cancelar", "Pronto, sua reserva foi cancelada.", (refused,), rating=-1),
    )
    yield Story("5511900000103", "Lúcia", 26, (*_TAGS, "cancellation"), not_cancelled)

    hurried = (
        Turn("Oi", "Olá! Como posso ajudar?", save="late"),
        Turn("tem escova hoje?", "Tenho às 17h.", (_availability("escova", "svc_150", "17:00"),)),
        Turn("pode marcar", save="never"),
    )
    yield Story("5511900000104", "Bia", 7, _TAGS, hurried)

    invented = _summary("Marcar coloração", "Horário às 9h com prv_481", "Reserva bk_7777 confirmada")
    colouring = _availability("coloração", "svc_410", "09:00")
    summarized = (
        Turn("Fazem coloração no sábado?", "Sim! Tenho às 9h.", (colouring,), summary_answer=invented),
        Turn("Vou ver e te aviso", "Combinado!", summary_answer="Claro! Segue o resumo que você pediu."),
    )
    yield Story("5511900000105", "Sônia", 50, _TAGS, summarized)


def _routine() -> Iterator[Story]:
    names = ("Ana", "Caio", "Débora", "Enzo", "Flávia", "Gustavo", "Helena", "Igor", "Júlia", "Otávio")
    services = (("corte", "svc_314"), ("manicure", "svc_530"), ("escova", "svc_150"))
    for at, name in enumerate(names):
        (service, service_id), hour = services[at % 3], 9 + at % 7
        free = _availability(service, service_id, f"{hour}:00", f"{hour + 2}:00")
        booked = _booking(service_id, f"{hour}:00", f"bk_{8100 + 37 * at}")
        turns = (
            Turn(f"Olá, tem horário para {service} na quinta?", f"Tenho {hour}h e {hour + 2}h.", (free,)),
            Turn(f"Às {hour}h, por favor", f"Agendado! {name}, te esperamos quinta às {hour}h.", (booked,)),
            Turn("Obrigado, até quinta!", "Até lá!", rating=at % 2),
        )
        yield Story(f"55119000002{at:02}", name, 12 + 15.5 * at, _TAGS, turns[: 2 + at % 2])
