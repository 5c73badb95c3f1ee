from playwright.sync_api import expect

TABLE = b"session_id;role;content;timestamp\nimported;user;Oi;03/04/2026\nimported;robot;Oi;\n"


def test_the_file_stays_chosen_while_a_question_about_its_dates_is_answered(page):
    page.goto("/p/demo/settings/import")
    page.get_by_label("File", exact=True).set_input_files({"name": "t.csv", "mimeType": "text/csv", "buffer": TABLE})
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("alert")).to_contain_text("Is the day or the month first in 03/04/2026?")
    page.get_by_label("Day first").check()
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_label("What was understood")).to_contain_text("Apr 2026")
    page.get_by_role("button", name="Import the file").click()
    expect(page.get_by_role("heading", name="Table of messages")).to_be_visible()
    expect(page.get_by_text("line 3")).to_be_visible()


def test_a_second_download_of_a_price_list_is_shown_and_replaces_the_first(page):
    page.goto("/p/demo/knowledge")
    page.get_by_label("New collection").fill("menu")
    page.get_by_role("button", name="Create").click()
    for name, price in (("preços.csv", "42,50"), ("preços (1).csv", "45,00")):
        content = f"Nome,Preço\nCalabresa,{price}\n".encode()
        page.get_by_label("Upload files").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})
        page.get_by_role("button", name="Preview").click()
        expect(page.locator("#upload-preview")).to_contain_text(f"Preço: {price}")
        page.get_by_role("button", name="Save these notes").click()
        expect(page.get_by_text(f"1 note read from {name}")).to_be_visible()
    expect(page.get_by_text("It replaced preços.csv")).to_be_visible()
    expect(page.get_by_text("42,50")).to_have_count(0)
