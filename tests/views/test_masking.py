import re
from datetime import UTC, datetime
from html import escape, unescape

import pytest
from django.http import HttpResponse
from hypothesis import given
from hypothesis import strategies as st

from memory.models.projects import Project
from memory.models.threads import Thread
from memory.views.privacy.masking import mask_response
from memory.views.threads import listing
from tests.support.clients import sign_in


def masked(html):
    return mask_response(HttpResponse(html), Project(pk=1, slug="salon")).text


@pytest.mark.parametrize(
    "html",
    [
        "<p>Ligue para +55 11 99887-7665</p>",
        "<p>Ligue para +55 11 <mark>99887</mark>-7665</p>",
        '<p><a class="id" href="?turn=1&amp;explain=u99887">u99887</a>@example.com</p>',
        '<a href="/search?a=1&amp;q=u99887%40example.com">x</a>',
        '<a href="/login?next=%2Fsearch%3Fq%3D%252B5511998877665">x</a>',
        '<input name="next" value="/search?q=u99887%40example.com">',
        '<time title="5511998877665">x</time>',
        "<textarea>&quot;phone&quot;:&quot;5511998877665&quot;</textarea>",
    ],
)
def test_personal_data_is_hidden_wherever_a_page_has_it(html):
    assert "99887" not in masked(html)


def test_a_pages_own_numbers_and_markup_stay():
    html = (
        '<svg viewBox="0 0 1000 200"><polyline points="100 200 300 400 500 600 700 800"/></svg>'
        '<a href="?days=30&amp;turn=3">Ol&aacute; <mark>&lt;b&gt;</mark></a>'
    )
    assert masked(html) == html


@given(st.text("<>&\"'@. 0123456789abc=", max_size=40))
def test_escaped_text_never_becomes_markup(text):
    html = masked(f'<p title="{escape(text)}">{escape(text)} a@b.co</p>')
    assert (html.count("<"), html.count(">"), html.count('"')) == (2, 2, 2)


def test_a_viewer_of_a_masked_project_can_page_through_a_list(api, project, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 1)
    api.save(threadId="older")
    # With a row number of this length, a cursor reads as a phone number.
    Thread.objects.create(
        pk=4321,
        project=project,
        key="newer",
        external_id="newer",
        last_active_at=datetime(2040, 3, 1, 12, 0, 7, 123456, UTC),
    )
    project.mask_personal_data = True
    project.save()
    viewer = sign_in(project, "viewer")
    following = unescape(re.search(r'href="([^"]+)" rel="next"', viewer.get("/p/salon/threads").text)[1])
    assert [row["thread"].label for row in viewer.get(f"/p/salon/threads{following}").context["rows"]] == ["older"]
