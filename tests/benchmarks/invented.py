"""Seeded, made-up conversations in four trades, in the format that score.py reads.

    python -m tests.benchmarks.invented FOLDER [SEED]

They differ from the public transcripts on purpose: other languages, numeric ids and UUIDs, maps keyed by id, nested
lists, plain-text results, long gaps, and choices that the user makes by description and never by id.
"""

import json
import random
import sys
import uuid
from pathlib import Path

_FILLER = (
    "quiet bright spacious renovated central terrace garden breakfast station museum river family modern classic "
    "staff service comfortable walking distance view rooftop lounge parking"
)
_CHAT = {
    "en": [("Hold on a second, someone is at the door.", "Of course, take your time."), ("Are you open late?", "Yes.")],
    "pt": [("Só um minuto, estou dirigindo.", "Sem pressa, fico no aguardo."), ("Aceitam pix?", "Aceitamos, sim.")],
    "es": [("Déjame consultarlo con mi pareja.", "Claro, aquí espero."), ("¿Hace frío allí?", "Un poco, de noche.")],
}


class Script:
    def __init__(self, seed, language):
        self.random = random.Random(seed)
        self.language = language
        self.turns = []

    def number(self, digits):
        return self.random.randrange(10 ** (digits - 1), 10**digits)

    def price(self):
        return round(self.random.uniform(20, 900), 2)

    def uuid(self):
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def prose(self, words):
        return " ".join(self.random.choices(_FILLER.split(), k=words)).capitalize() + "."

    def turn(self, said, reply, *calls):
        made = [{"name": name, "input": given, "output": output} for name, given, output in calls]
        self.turns.append({"input": said, "output": reply, "toolCalls": made})

    def chat(self, most):
        for _ in range(self.random.randint(0, most)):
            self.turn(*self.random.choice(_CHAT[self.language]))


def shop(seed):
    s = Script(seed, "en")
    things = s.random.sample(
        ["Kettle", "Backpack", "Lamp", "Keyboard", "Blender", "Jacket", "Tent", "Speaker", "Helmet", "Camera", "Drill",
         "Mirror", "Sandals", "Router", "Toaster", "Umbrella", "Hammock", "Monitor", "Grinder", "Scooter"], 20,
    )  # fmt: skip
    looks = [{"colour": c, "size": z} for c in ("red", "teal", "black", "ivory", "olive") for z in ("S", "M", "XL")]
    buyer, wallets = f"buyer_{s.number(4)}", [f"{kind}_{s.number(7)}" for kind in ("visa", "voucher", "wallet")]
    orders = [
        {
            "orderRef": f"SO-{s.number(7)}",
            "buyer": buyer,
            "shipTo": {"street": f"{s.number(3)} Elm Road", "city": "Leeds", "postcode": str(s.number(5))},
            "lines": [
                {"title": things.pop(), "productNo": str(s.number(10)), "sku": str(s.number(10)), "price": s.price(),
                 "look": s.random.choice(looks)}
                for _ in range(s.random.randint(1, 4))
            ],
            "parcels": [{"tracking": [str(s.number(12))]}],
            "state": "delivered",
            "payments": [{"type": "charge", "amount": s.price(), "method": s.random.choice(wallets)}],
        }
        for _ in range(s.random.randint(2, 5))
    ]  # fmt: skip
    account = {
        "name": "Dana Wu",
        "wallets": {name: {"id": name, "balance": s.number(3)} for name in wallets},
        "orders": [order["orderRef"] for order in orders],
    }
    s.turn("Hi, I need to swap a couple of things I bought.", "Happy to help. What is your email address?")
    s.turn(
        "It is dana.wu@example.com, but I don't have the order numbers.",
        "Thanks Dana, I can see your orders. Which item would you like to swap?",
        ("find_buyer", {"email": "dana.wu@example.com"}, buyer),
        ("get_account", {"buyer": buyer}, json.dumps(account)),
        *[("get_order", {"orderRef": order["orderRef"]}, json.dumps(order)) for order in orders],
    )
    for order in s.random.sample(orders, 2):
        line = s.random.choice(order["lines"])
        skus = {str(s.number(10)): look for look in s.random.sample(looks, s.random.randint(8, 15))}
        stock = {sku: {"sku": sku, "look": look, "inStock": True, "price": s.price()} for sku, look in skus.items()}
        new = s.random.choice(list(stock.values()))
        s.turn(
            f"The {line['title'].lower()} is not what I hoped for. What else is there?",
            f"Your {line['title']} cost ${line['price']}. It comes in several colours and sizes. Which do you prefer?",
            ("get_product", {"productNo": line["productNo"]}, json.dumps({"title": line["title"], "stock": stock})),
        )
        s.chat(1)
        s.turn(
            f"I'd like the {new['look']['colour']} one in size {new['look']['size']}.",
            f"That is item {new['sku']} at ${new['price']}. How would you like to settle the difference?",
        )
        swap = {"orderRef": order["orderRef"], "old": [line["sku"]], "new": [new["sku"]], "method": wallets[1]}
        s.turn(
            "Use my voucher, please. Go ahead.",
            "The swap has been requested. You will get an email about the return.",
            ("swap_items", swap, json.dumps(order | {"state": "swap requested"})),
        )
    order = s.random.choice(orders)
    s.turn(
        f"Last thing: what is the tracking number for the {order['lines'][0]['title'].lower()}?",
        f"It is {order['parcels'][0]['tracking'][0]}.",
    )
    return s.turns


def clinic(seed):
    s = Script(seed, "pt")
    patient, plan = f"PAC{s.number(6)}", f"conv-{s.number(4)}a"
    names = s.random.sample(["Helena", "Otávio", "Beatriz", "Caetano", "Iracema", "Lúcio", "Marisa"], 4)
    doctors = [
        {
            "codigo_medico": f"m{s.number(5)}",
            "nome": name,
            "valor": s.number(3),
            "agenda": [
                {"dia": day, "vagas": [{"vaga": f"v{s.number(6)}", "hora": f"{hour}:00"} for hour in (9, 14, 16)]}
                for day in ("segunda", "quarta", "sexta")
            ],
        }
        for name in names
    ]
    record = {"codigo_paciente": patient, "nome": "Rita Lopes", "convenio": {"id": plan, "carteira": s.number(9)}}
    s.turn(
        f"Bom dia, meu CPF é {s.number(11)}",
        "Bom dia, Rita! Como posso ajudar?",
        ("buscar_paciente", {"documento": "cpf"}, json.dumps([{"json": record}])),
    )
    s.chat(6)
    s.turn(
        "Preciso de dermatologista esta semana",
        f"Temos {', '.join(names)}. Tem preferência?",
        ("listar_agendas", {"especialidade": "dermatologia"}, {"data": doctors}),
    )
    s.chat(15)
    doctor = s.random.choice(doctors)
    day = s.random.choice(doctor["agenda"])
    slot, booking = s.random.choice(day["vagas"]), f"AG-{s.number(5)}"
    s.turn(f"Quanto custa com {doctor['nome']}?", f"A consulta custa R$ {doctor['valor']}.")
    wanted = {"paciente": patient, "medico": doctor["codigo_medico"], "vaga": slot["vaga"], "convenio": plan}
    s.turn(
        f"Marca com {doctor['nome']} na {day['dia']} às {slot['hora']}",
        "Agendado!",
        ("agendar_consulta", wanted, {"protocolo": booking, "situacao": "confirmada"}),
    )
    s.chat(30)
    s.turn("Vou ter que desmarcar", "Cancelada.", ("cancelar_consulta", {"protocolo": booking}, {"ok": True}))
    return s.turns


def hotels(seed):
    s = Script(seed, "es")
    guest = s.uuid()
    s.turn("Hola, soy Pilar", "Hola, Pilar.", ("obtener_huesped", {}, {"id": guest, "puntos": s.number(5)}))
    names = s.random.sample(
        ["Mirador", "Alameda", "Giralda", "Azahar", "Muralla", "Castillo", "Ribera", "Palmeras", "Molino", "Olivar",
         "Marqués", "Estrella", "Jazmín", "Puerto", "Sierra", "Laguna"], 16,
    )  # fmt: skip
    found = []
    for city in ("Sevilla", "Granada"):
        listed = [
            {"hotelId": s.uuid(), "nombre": f"Hotel {names.pop()}", "descripcion": s.prose(35), "precio": s.price(),
             "fianza": s.number(3), "fotos": [f"https://example.com/{s.number(8)}.jpg" for _ in range(2)]}
            for _ in range(s.random.randint(4, 8))
        ]  # fmt: skip
        found += listed
        s.turn(
            f"Busca hoteles en {city} para mayo",
            "He encontrado: " + "; ".join(f"{hotel['nombre']}, {hotel['precio']} €" for hotel in listed),
            ("buscar_hoteles", {"ciudad": city}, {"resultados": listed}),
        )
        s.chat(2)
    hotel = s.random.choice(found)
    s.turn(f"¿Cuánta fianza pide el {hotel['nombre']}?", f"Pide {hotel['fianza']} €.")
    s.turn(
        "Vale, resérvalo",
        "Reserva hecha.",
        ("crear_reserva", {"hotelId": hotel["hotelId"], "huesped": guest}, {"localizador": f"LX{s.number(5)}"}),
    )
    return s.turns


def helpdesk(seed):
    s = Script(seed, "en")
    faults = s.random.sample(["printer", "payroll", "badge", "laptop", "firewall", "calendar", "invoice", "backup"], 6)
    tickets = {fault: f"OPS-{s.number(4)}" for fault in faults}
    listing = "\n".join(f"- {key}: {fault} problem. {s.prose(25)}" for fault, key in tickets.items())
    s.turn("What is open for my team?", f"Problems with: {', '.join(faults)}.", ("Ticket_Search", {}, listing))
    hosts = {}
    for fault in faults[:4]:
        hosts[fault] = (f"srv-{s.random.getrandbits(24):06x}-1", s.number(4))
        host, minutes = hosts[fault]
        page = (
            f"# {tickets[fault]}\n{s.prose(90)}\nThe {fault} host: {host}\nDowntime: {minutes} minutes\n{s.prose(60)}"
        )
        s.turn(f"Open the {fault} one", s.prose(30), ("Ticket_Read", {"key": tickets[fault]}, page))
        s.chat(1)
    fault = s.random.choice(faults[:4])
    s.turn(f"How much downtime did the {fault} problem cause?", f"{hosts[fault][1]} minutes.")
    s.turn("Restart its host", "Restarted.", ("Restart_Host", {"host": hosts[fault][0]}, "done"))
    s.turn(f"And close the {faults[5]} ticket", "Closed.", ("Ticket_Close", {"key": tickets[faults[5]]}, "closed"))
    return s.turns


TRADES = (shop, clinic, hotels, helpdesk)

if __name__ == "__main__":
    folder, first = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0
    folder.mkdir(parents=True, exist_ok=True)
    for trade in TRADES:
        lines = [json.dumps({"id": seed, "turns": trade(seed)}) for seed in range(first, first + 30)]
        (folder / f"{trade.__name__}.jsonl").write_text("\n".join(lines) + "\n")
