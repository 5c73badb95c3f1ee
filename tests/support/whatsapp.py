"""Webhooks as Evolution API 2.3 and WhatsApp Cloud send them. The people and keys are made up."""

PHONE = "5511987650001"
LID = "208712345678901@lid"
API_KEY = "B6D711FCDE4D4FD5936544120E713976"


def evolution(
    message_id, message, *, jid=f"{PHONE}@s.whatsapp.net", instance="clinica", event="messages.upsert", **key
):
    message = {"conversation": message} if isinstance(message, str) else message
    data = {"key": {"remoteJid": jid, "fromMe": False, "id": message_id, **key}, "pushName": "Bia", "message": message}
    return {"event": event, "instance": instance, "data": data, "apikey": API_KEY}


def cloud(message_id, kind, content, **fields):
    message = {"from": PHONE, "id": message_id, "type": kind, kind: content, **fields}
    value = {
        "messaging_product": "whatsapp",
        "metadata": {"phone_number_id": "1055"},
        "contacts": [{"profile": {"name": "Bia"}, "wa_id": PHONE}],
        "messages": [message],
    }
    return {"object": "whatsapp_business_account", "entry": [{"changes": [{"field": "messages", "value": value}]}]}
