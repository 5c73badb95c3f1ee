import pytest

from memory.engine.profile import given_profile, stated_profile


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi, my name is Ana Souza and my email is ana@example.com", {"name": "Ana Souza", "email": "ana@example.com"}),
        ("meu nome é marina", {"name": "Marina"}),
        ("Sou a Rita, trabalho na Acme Ltda", {"name": "Rita", "company": "Acme Ltda"}),
        ("Me llamo José de la Cruz", {"name": "José de la Cruz"}),
        ("Mi chiamo Luca, il mio telefono è +39 333 123 4567", {"name": "Luca", "phone": "+39 333 123 4567"}),
        ("Sono Giulia, la mia email è g@example.it", {"name": "Giulia", "email": "g@example.it"}),
        ("I'm Tom from Initech.", {"name": "Tom"}),
        ("You can reach me at tom@example.com", {"email": "tom@example.com"}),
        ("Meu número é 11 99999-0101", {"phone": "11 99999-0101"}),
        ("I prefer mornings.", {"preferences": "mornings"}),
        ("Prefiro pagar no pix", {"preferences": "pagar no pix"}),
        ("Não, meu nome é Ana", {"name": "Ana"}),
        ("No soy Pedro, soy Juan", {"name": "Juan"}),
        ("Sí, soy Juan", {"name": "Juan"}),
        ("As I said, my name is Dr. Mary J. Smith", {"name": "Mary J. Smith"}),
        ("Olá, me chamo joão da silva", {"name": "João da Silva"}),
        ("Meu nome é Ana Quero agendar", {"name": "Ana"}),
        ("Sono Marco di Rossi Srl", {"name": "Marco"}),
        ("Call me at 555-123-4567", {"phone": "555-123-4567"}),
        ("Hi I'm Mohamed", {"name": "Mohamed"}),
        ("I work for Boeing", {"company": "Boeing"}),
        ("I'm Alfred", {"name": "Alfred"}),
        ("I'm Oluwaseun Smith", {"name": "Oluwaseun Smith"}),
        ("I'm Dr. Okafor", {"name": "Okafor"}),
        ("Sou a Jucicleide", {"name": "Jucicleide"}),
        ("meu nome é jucicleide", {"name": "Jucicleide"}),
        ("oi sou a maria", {"name": "Maria"}),
        ("meu nome e joao", {"name": "Joao"}),
        ("me chamo ana paula de souza e quero agendar", {"name": "Ana Paula de Souza"}),
        ("Meu nome é Ana Bom dia", {"name": "Ana"}),
        ("Sou a Ana da Clínica Sorriso", {"name": "Ana"}),
        ("Sou Ana de Souza", {"name": "Ana de Souza"}),
        ("Soy Ana de Madrid", {"name": "Ana"}),
        ("meu zap é 11 99999-0101", {"phone": "11 99999-0101"}),
        ("Prefiro à tarde", {"preferences": "à tarde"}),
        ("Prefiro depois das 18h", {"preferences": "depois das 18h"}),
        ("Prefiro sempre na sexta", {"preferences": "sempre na sexta"}),
        ("Prefiero por la mañana", {"preferences": "por la mañana"}),
    ],
)
def test_what_users_say_of_themselves_is_kept(text, expected):
    assert stated_profile(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Envia também para rui@example.com",
        "My wife's email is bia@example.com",
        "O email do meu chefe é chefe@example.com",
        "Her name is Bia",
        "My name is not Ana",
        'He wrote "my name is Caio"',
        "I'm Ana's husband",
        "I'm Sorry",
        "I am looking for a flight",
        "Sono stanco",
        "I prefer the second one.",
        "What if my email is x@example.com?",
        "Meu número de pedido é 123456789",
        "No soy Pedro",
        "Ya no trabajo para Acme",
        "I'm Canadian",
        "I am Diabetic.",
        "I'm Platinum",
        "I'm Confused",
        "Soy Mexicana",
        "Sou Enfermeira",
        "Gli ospiti sono Anna e Paolo",
        "Precisa do meu nome e sobrenome",
        "meu nome é sujo",
        "mi nombre es importante",
        "Why does it say my name is Bob",
        "My wife texted me: hi there, good morning, my name is Bia",
        "Trabalho na Avenida Paulista",
        "My company is Based in Ohio",
        "My phone is 356938035643809",
        "my number is 48213377",
        "My email is old@example.com but I don't use it anymore",
        "Is my email a@example.com or b@example.com?",
        "Remove my email a@example.com",
        "Prefiro sexta",
        "I prefer option 2",
        "Prefiero cancelar",
    ],
)
def test_what_is_someone_elses_or_in_doubt_is_not(text):
    assert stated_profile(text) == {}


@pytest.mark.parametrize(
    "texts",
    [
        "Sou Flamengo|Eu sou Vasco|Sou São Paulo|Sou Unimed|Sou Gestante|Sou Capricórnio|Sou De Recife|Sou Eu",
        "Sou o Síndico|Sou a Esposa|Sou a Favor|Aqui é a Clínica Sorriso|Sou Filho da Silva|sou a ana's friend",
        "Soy Boca|Soy Docente|Soy Nuevo|Sono Juventino|I'm Arsenal|I'm Gluten Free|I'm Outside",
        "meu nome é negativado|meu nome e data de nascimento|mi nombre es largo|my name is correct",
        "Trabalho no Recife|Trabalho na Área da Saúde|trabalho no RH|Minha empresa é MEI|I work for Mr Smith",
        "Prefiro na sexta|prefiro falar com um atendente|prefiro assim|prefiro dia 15|prefiero mañana|I prefer neither",
        "meu número é 123.456.789-09|meu numero é 01310-100|meu email a@example.com está errado",
    ],
)
def test_teams_roles_places_and_passing_choices_stay_out(texts):
    assert {text: found for text in texts.split("|") if (found := stated_profile(text))} == {}


def test_the_callers_profile_is_flattened_without_blanks():
    given = {"name": " Ana ", "address": {"city": "Recife", "unit": ""}, "tags": ["vip"], "fax": None}

    assert given_profile(given) == {"name": "Ana", "address.city": "Recife", "tags": ["vip"]}
