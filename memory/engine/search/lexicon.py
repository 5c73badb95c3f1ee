"""Word lists, in lower case and without accents."""

from typing import Literal, TypeAlias

from memory.engine.values import word_set

Language: TypeAlias = Literal["en", "pt", "es", "it"]


STOP_WORDS: dict[Language, frozenset[str]] = {
    "en": word_set(
        """a about above after again all also am an and any are aren as at be because been before being below between
        both but by can could couldn d did didn do does doesn doing don done down during each either else ever for from
        had hadn has hasn have haven having he her here hers herself him himself his how i if in into is isn it its
        itself just ll m many me might more most much must my myself no nor not of off on once only onto or other our
        ours out over re really s shall she should shouldn so some such t than that the their theirs them themselves
        then there these they this those through to too under until up us ve very was wasn we were weren what when
        where whether which while who whom whose why will with would wouldn you your yours yourself"""
    ),
    "pt": word_set(
        """a agora ai ainda ao aos aquela aquele aqui aquilo as ate cada com como da das de dela dele deles depois do
        dos e ela elas ele eles em entao entre era essa essas esse esses esta estao estar estas estava este estes estou
        eu foi foram fui ha isso isto ja la lhe mais mas me mesmo meu meus mim minha minhas muito na nao nas nem nessa
        nesse no nos nossa nosso num numa o onde os ou para pela pelas pelo pelos pode por porque posso pra pro qual
        quais quando quanto quantos quantas que quem sao se seja sem ser sera seu seus so sobre sou sua suas ta tambem
        te tem temos tenho ter teu teve tinha tu tua um uma umas uns vai vc voce voces vou"""
    ),
    "es": word_set(
        """a ahora al algo aquel aquella aqui como con cual cuales cuando cuanto cuantos cuantas de del desde donde el
        ella ellas ellos en entonces entre era es esa esas ese eso esos esta estaba estan estar estas este esto estos
        estoy fue fueron ha han hasta hay he la las le les lo los mas me mi mis muy ni no nos nosotros nuestra nuestro
        o para pero por porque puede puedo que quien se sea ser si sin sobre son soy su sus tambien te tenemos tengo
        tiene tienen tu tus un una unas uno unos usted ustedes va voy y ya yo"""
    ),
    "it": word_set(
        """a abbiamo ad agli ai al alla alle allo anche ancora avete c che chi ci come con cosa cui d da dal dalla degli
        dei del dell della delle dello di dove e ed era essere gia gli ha hai hanno ho i il in io l la le lei li lo
        loro lui ma me mi mia mie miei mio molto ne nei nel nell nella noi non nostra nostro o per perche piu posso puo
        qual quale quali quando quanto quanti quella quello questa queste questi questo qui se sei si sia siamo sono
        sta stata stato su sua sue sul sulla suo te ti tra tu tua tuo un una uno vi voi"""
    ),
}

# Words that carry no subject of their own: a message made only of them is small talk.
PLEASANTRIES = word_set(
    """afternoon alright appreciate awesome bye cheers cool day evening fine good goodbye got great haha hello help hey
    hi lol morning nice night oh ok okay perfect please problem right sorry sounds sure thank thanks today welcome well
    wow yeah yep yes abraco beleza bem blz boa bom certo claro dia favor kkk legal nada noite obrigada obrigado oi ola
    otimo perfeito sim tarde tchau tudo valeu adios bien buenas bueno buenos dias genial gracias hola noches perfecto
    tal tardes todo vale arrivederci bene buonasera buongiorno ciao favore grazie mille perfetto prego salve tutto"""
)

# A question uses these to frame what it asks, and the answer seldom repeats them.
QUESTION_FRAMING = word_set(
    """according describe get go kind kinds likely long make mention mentioned often recently remember said say take
    tell thing things think times told type types way disse falei falou lembra tipo dije dijo recuerdas detto ricordi"""
)

# What people type in chats, after the word that it stands for. None is an everyday word in another of the languages.
_ABBREVIATED = """
    voce vc vce, voces vcs, tambem tb tbm, porque pq, quando qdo qnd qndo, quanto qto qnto, quantos qts, que q, para p,
    nao n nn, muito mt mto, mesmo msm, depois dps, agora agr, tudo td, comigo cmg, hoje hj, amanha amn amnh,
    obrigado obg brigado, valeu vlw, beleza blz, favor pf pfv pfvr, mensagem msg msgm, horario hr hrs, minuto min mins,
    pagamento pgto pagto pgt pag, pagar pg, orcamento orc orcam, endereco ender, apartamento apto ap apt, avenida av,
    condominio cond, quantidade qtd qtde, numero nro nr, telefone tel fone, celular cel, whatsapp zap wpp whats zapzap,
    contato ctt, documento doc docs, informacao info infos, promocao promo, refrigerante refri, aniversario niver aniv,
    doutor dr, doutora dra, dinheiro dindin din, comprovante comprov, transferencia transf, agendamento agend agdm,
    cancelamento canc, confirmacao conf, disponivel disp, observacao obs, segunda seg, quarta qua, sexta sex,
    sabado sab, domingo dom, faculdade facul, veterinario vet, fisioterapia fisio, cerveja cerva breja,
    appointment appt, address addr, tomorrow tmrw tmr, please pls plz, thanks thx, porque xq, perche xke
"""
ABBREVIATIONS = {short: word for word, *shorts in map(str.split, _ABBREVIATED.split(",")) for short in shorts}

WHEN_WORDS = word_set("when quando cuando")
TIME_WORDS = word_set(
    """ago last next recently since today tomorrow tonight week weekend month year yesterday monday tuesday wednesday
    thursday friday saturday sunday amanha ano hoje mes ontem passada passado semana ayer hoy manana pasada pasado anno
    domani ieri mese oggi scorsa scorso settimana"""
)

MONTHS: dict[str, int] = {
    name: number
    for names in (
        "january february march april may june july august september october november december",
        "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
        "jan feb mar apr may jun jul aug sep oct nov dec",
    )
    for number, name in enumerate(names.split(), 1)
}

# "What did she buy?" is answered by "I bought…", and no stemmer joins the two.
_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children kid kids, choose chose chosen, come came, dad father, draw drew drawn, drink drank, drive drove
    driven, eat ate eaten, fall fell fallen, favorite favourite fave fav, feed fed, feel felt, fight fought, find
    found, fly flew flown, foot feet, forget forgot forgotten, get got gotten, give gave given, go went gone goes,
    grow grew grown, hear heard, hold held, keep kept, know knew known, lead led, learn learnt, lend lent, lose
    lost, make made, man men, mean meant, meet met, mom mother mum, pay paid, person people, photo pic pics, read
    reread, ride rode ridden, run ran, say said, see saw seen, sell sold, send sent, shoot shot, sing sang sung, sit
    sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, swim swam, take took taken,
    teach taught, tell told, think thought, throw threw thrown, tooth teeth, understand understood, wake woke, wear
    wore worn, win won, woman women, write wrote written
"""
ENGLISH_BASE_FORMS = {form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms}
