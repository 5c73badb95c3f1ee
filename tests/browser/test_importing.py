from playwright.sync_api import expect

TABLE = b"session_id;role;content;timestamp\nimported;user;Oi;03/04/2026\nimported;robot;Oi;\n"


def test_the_file_stays_chosen_while_a_question_about_its_dates_is_answered(page):
    page.goto("/p/demo/settings/import")
    page.get_by_label("File", exact=True).set_input_files({"name": "t.csv", "mimeType": "text/csv", "buffer": TABLE})
    page.get_by_role("button", name="Import the file").click()
    expect(page.get_by_role("alert")).to_contain_text("Is the day or the month first in 03/04/2026?")
    page.get_by_label("Day first").check()
    page.get_by_role("button", name="Import the file").click()
    expect(page.get_by_role("heading", name="Table of messages")).to_be_visible()
    expect(page.get_by_text("line 3")).to_be_visible()
