"""Search copes with how people type on WhatsApp."""

import pytest

from tests.support.clients import ok

TURNS = [
    "Queria o orçamento do clareamento",
    "fiz o pgto ontem, segue o comprov",
    "tenho alergia a amoxicilna",
    "meu endereço mudou, agora é no apto 31",
    "vocês têm estacionamento?",
    "Quero marcar uma limpeza",
]


@pytest.fixture
def best(api):
    for text in TURNS:
        api.save(input=text, output="Certo")
    return lambda query: [hit["turn"] for hit in ok(api.post("search", {"threadId": "t1", "query": query}))["results"]][
        :1
    ]


def test_accents_abbreviations_and_one_wrong_letter(best):
    wanted = {
        **dict.fromkeys(["orcamento", "orc", "qto ficou o orçamneto", "claremento", "klareamento"], [1]),
        **dict.fromkeys(["pagamento", "pagto", "comprovante"], [2]),
        **dict.fromkeys(["amoxicilina", "alerjia"], [3]),
        **dict.fromkeys(["apartamento", "enderesso apto", "emdereco"], [4]),
        **dict.fromkeys(["vcs tem estacionamneto", "estasionamento"], [5]),
        **dict.fromkeys(["limpesa", "linpeza"], [6]),
        **dict.fromkeys(["geladeira", "alto"], []),
    }
    assert {query: best(query) for query in wanted} == wanted


def test_a_mistyped_message_still_finds_its_note(api):
    notes = [{"text": "O clareamento custa R$ 900."}, {"text": "Aceitamos pagamento por Pix."}]
    assert api.post("collections", {"name": "faq", "notes": notes}).status_code < 300
    for message, wanted in (("qto é o clariamento", "R$ 900"), ("formas de pgto?", "Pix")):
        knowledge = str(api.context(input=message, collections=["faq"])["knowledge"])
        assert wanted in knowledge and knowledge.count("R$ 900") + knowledge.count("Pix") == 1
