import pytest

from memory.engine.intent import read_intent

SAID = {
    "general": ["", "Hi there!", "Bom dia, tudo bem?", "Gracias", "Ciao, come stai?", "Thanks, that's all"],
    "recall": [
        "Do you remember my name?", "What did I say earlier?", "Qual era o código mesmo?", "Você lembra do meu pedido?",
        "¿Te acuerdas de mi número?", "Ti ricordi cosa ho detto?", "What is my booking id again?",
        "Qual é o número do meu pedido mesmo?", "Remind me what the price was",
    ],
    "status": [
        "What have you done so far?", "Did you send the invoice?", "Which tools did you call?", "O que você já fez?",
        "Já enviou o boleto?", "¿Qué has hecho?", "Cosa hai fatto finora?", "Quais ferramentas você usou?",
        "¿Qué herramientas usaste?", "Quali strumenti hai usato?", "What actions have you taken?",
        "Was my booking made?", "Did you already book it?", "O que foi feito até agora?",
        "Qual foi a última tool chamada?", "What was the last tool you called?", "Did the payment go through?",
    ],
    "may_need_tool": [
        "Book me for Friday", "Quero agendar um corte", "Cancela mi reserva", "Vorrei prenotare un tavolo",
        "Did you send it? If not, please send it now.", "Check again what was the price", "Vale, resérvalo",
        "Vou ter que desmarcar", "Where is my order?", "What's the status of order 1234?",
    ],
    "no_tools": [
        "Don't call any tools, just tell me", "Sem usar ferramentas, qual o código?", "No uses herramientas",
        "Non usare strumenti", "Não chame nenhuma ferramenta", "Without using tools, what was my id?",
    ],
}  # fmt: skip


@pytest.mark.parametrize(("intent", "text"), [(intent, text) for intent, texts in SAID.items() for text in texts])
def test_the_intent_is_read_in_four_languages(intent, text):
    assert read_intent(text) == intent


@pytest.mark.parametrize(
    "text",
    [
        "Can I assemble it without tools?",
        "I don't use power tools",
        "Dá pra montar sem ferramentas?",
        "Quais ferramentas você vende?",
        "¿Qué herramientas se necesitan?",
        "Já fez 3 dias que não chega",
        "O que fez meu pedido atrasar?",
        "Você lembra do meu pedido, cancela ele",
        "Did you send it, if not send it",
        "What was my last bill?",
        "Qual foi o valor da última fatura?",
        "Can you repeat that order for me?",
    ],
)
def test_words_that_only_sound_like_recall_or_a_ban_discourage_no_tool(text):
    assert read_intent(text) in ("general", "may_need_tool")
