import pytest

from memory.engine.privacy import mask, mask_value


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Write to marina.s@example.com.", "Write to m•••@example.com."),
        ("+55 (11) 90000-0101", "+•• (••) •••••-••01"),
        ("5511900000101@s.whatsapp.net", "5•••@s.whatsapp.net"),
        ("wa-5511900000101", "wa-•••••••••••01"),
        ("ligue 90000-0101", "ligue •••••-••01"),
        ("CPF 529.982.247-25", "CPF •••.•••.•••-25"),
        ("CNPJ 11.222.333/0001-81", "CNPJ ••.•••.•••/••••-81"),
        ("4111 1111 1111 1111", "•••• •••• •••• ••11"),
        ("4111 1111 1111 1111 12/29", "•••• •••• •••• •••• ••/29"),
        ("2025-03-01 11900000101", "2025-03-01 •••••••••01"),
        ('"tel:\\n11900000101"', '"tel:\\n•••••••••01"'),
    ],
)
def test_personal_data_is_masked(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-01 14:00",
        "01/03/2025 10 am",
        "2025-03-01T14:00:00.123456Z",
        "bk_90011234567",
        "R$ 1.234.567.890,00",
        "0.12345678901",
        "192.168.100.200",
        "12345678-1234-4234-8234-123456789012",
    ],
)
def test_dates_amounts_and_ids_stay_readable(text):
    assert mask(text) == text


def test_values_are_masked_at_every_level_and_no_key_is_lost():
    value = {"ana@example.com": [{"phone": 11900000101, "cents": 11900000101}], "ari@example.com": None}
    assert mask_value(value) == {
        "a•••@example.com": [{"phone": "•••••••••01", "cents": 11900000101}],
        "a•••@example.com (1)": None,
    }
