import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.profile import added_up, profile_from

NAME = "Qual seu nome?"


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        (
            "Qual seu nome e e-mail?",
            "Lia Exemplo Souza\nlia@example.com",
            {"name": "Lia Exemplo Souza", "email": "lia@example.com"},
        ),
        (NAME, "lia", {"name": "Lia"}),
        (NAME, "Joao da silva", {"name": "Joao da Silva"}),
        (NAME, "JOANA PRADO", {"name": "Joana Prado"}),
        (NAME, "é o Bruno", {"name": "Bruno"}),
        (NAME, "Jucicleide", {"name": "Jucicleide"}),
        (NAME, "Oi, bom dia! Rute Alves", {"name": "Rute Alves"}),
        (NAME, "*Wanderleia Tupinambá*", {"name": "Wanderleia Tupinambá"}),
        ("Me informe seu *nome completo* e CPF, por favor.", "ana lima 529.982.247-25", {"name": "Ana Lima"}),
        (
            "Preciso dos seus dados:\n- Nome\n- Telefone",
            "Caio Reis, (11) 98765-4321",
            {"name": "Caio Reis", "phone": "(11) 98765-4321"},
        ),
        ("Com quem eu falo?", "Teresa", {"name": "Teresa"}),
        ("Qual o seu melhor e-mail?", "pode ser lia_s@example.com", {"email": "lia_s@example.com"}),
        ("¿Cómo te llamas?", "Lucía Gómez", {"name": "Lucía Gómez"}),
        ("Qual è il tuo nome?", "Giulia", {"name": "Giulia"}),
        (
            "Could I have your name and phone?",
            "Tom Baker, +1 555 123 4567",
            {"name": "Tom Baker", "phone": "+1 555 123 4567"},
        ),
    ],
)
def test_an_answer_counts(question, answer, expected):
    assert profile_from(answer, question=question) == expected


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        (NAME, "quanto custa?|Depois eu falo|Prefiro não dizer|Sim|Oi"),
        (
            NAME,
            "Cancelar|Atendente|Limpeza|kkkkk|Pix|Amanhã|Desisti|vc é um robô|Boa tarde",
        ),
        ("Qual o nome do seu pet?", "Thor|Nina"),
        ("Qual o nome completo do paciente?", "Pedro Alves"),
        ("What's your dog's name?", "Max"),
        ("Que lindo seu gato! Qual o nome?", "Nina"),
        ("Anotei seu nome. Com qual dentista prefere?", "Marina"),
        ("Qual seu nome? E qual o sabor?", "Calabresa"),
        ("Qual seu e-mail?", "manda no da minha esposa bia@example.com|a@example.com ou b@example.com"),
        ("Qual seu telefone e CPF?", "52998224725"),
        ("", "Lia Souza|lia@example.com"),
    ],
)
def test_what_answers_something_else_does_not(question, answers):
    assert {answer: found for answer in answers.split("|") if (found := profile_from(answer, question=question))} == {}


def test_an_unusual_name_counts_once_the_agent_uses_it():
    assert profile_from("tuca", question=NAME) == {}
    assert profile_from("tuca", question=NAME, reply="Prazer, Tuca!") == {"name": "Tuca"}


@pytest.mark.parametrize(
    "text",
    [
        "Recebi isto, é golpe?\n[09/03/2027, 10:02:11] Caio Prado: meu nome é Caio Prado",
        "é golpe? [10:02, 09/03/2027] +55 11 98765-0001: oi\nmeu nome é Caio Prado",
        "09/03/2027 10:02 - Caio: meu email é caio@example.com",
        "_Encaminhada_\nOlá, meu nome é Caio Prado",
        "---------- Forwarded message ---------\nMy name is Tom Baker",
        "Me mandaram essa mensagem:\nOlá, sou o Caio",
        "~meu nome é Caio~",
    ],
)
def test_forwarded_text_is_someone_elses(text):
    assert profile_from(text, question=NAME if "?" in text else "") == {}
    assert profile_from(f"Meu nome é Lia.\n{text}") == {"name": "Lia"}


@pytest.mark.parametrize("marked", ["*Lia*", "**Lia**", "_Lia_", "`Lia`", "```Lia```", "<b>Lia</b>", "*_Lia_*"])
def test_markup_is_not_content(marked):
    assert profile_from(f"Meu nome é {marked}") == {"name": "Lia"}


def test_preferences_add_up_unless_they_answer_the_same_question():
    assert added_up(["de manhã", "Pix", "sem lactose", "à tarde", "pix"]) == "sem lactose; à tarde; pix"
    assert profile_from("Prefiro de manhã. Prefiro Pix") == {"preferences": "de manhã; Pix"}


@given(st.text(max_size=80), st.sampled_from([NAME, "Seu e-mail e telefone, por favor", ""]))
def test_any_answer_gives_only_text(answer, question):
    assert all(value.strip() for value in profile_from(answer, question=question).values())
