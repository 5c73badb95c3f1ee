from django.urls import reverse

from memory.models.summaries import Summary
from tests.support.clients import run_jobs
from tests.support.model import SUMMARY, Status

MODELS = reverse("model_settings", args=["salon"])


def test_the_settings_page_says_why_until_a_summary_is_written(api, owner, model):
    model.script(Status(429, "insufficient_quota: check your plan"), SUMMARY)
    api.save(input="I want a haircut", output="When?")
    run_jobs()
    assert (len(model.requests), "no credit or quota left" in owner.get(MODELS).text) == (1, True)
    api.save(input="On Friday", output="Fine")
    run_jobs()
    assert "is failing" not in owner.get(MODELS).text


def test_a_complaint_that_may_quote_the_customer_stays_off_the_settings_page(api, owner, model):
    model.script(Status(400, "Input too long: 'My CPF is 529'"))
    api.save(input="My CPF is 529", output="Thanks")
    run_jobs()
    page = owner.get(MODELS).text
    assert "answered with an error (400)" in page and "CPF" not in page


def test_a_long_retry_after_holds_for_other_threads_which_get_extracts_meanwhile(api, model):
    model.script(Status(429, "Tomorrow", {"Retry-After": "7200"}))
    for thread in "ab":
        api.save(threadId=thread, input="I want a haircut on Friday", output="When?")
        run_jobs()
    assert (len(model.requests), [summary.source for summary in Summary.objects.all()]) == (1, ["extractive"] * 2)
