from django.apps import apps

from memory.models.customer_text import CUSTOMER_TEXT, NOT_EXPORTED, OTHER_TEXT
from tests.support.traffic import export, one_of_everything, restore

NOT_TEXT = ("IntegerField", "AutoField", "BooleanField", "FloatField", "DecimalField", "DateField", "DateTimeField")
# Worked out again by the server that restores them.
LOCAL_STATE = {"counted", "packed_context"}


def holds_text(field):
    return not (field.is_relation or field.choices or field.get_internal_type().endswith((*NOT_TEXT, "UUIDField")))


def test_every_text_or_packed_column_is_in_exactly_one_list():
    for model in apps.get_app_config("memory").get_models():
        listed = CUSTOMER_TEXT.get(model, []) + OTHER_TEXT.get(model, [])
        found = [field.name for field in model._meta.concrete_fields if holds_text(field)]
        assert sorted(listed) == sorted(found), f"List {model.__name__}'s columns in memory/models/customer_text.py"


def test_an_export_brings_back_every_column_of_customers_text(api, project):
    def stored():
        return {
            model.__name__: sorted(map(repr, model.objects.values_list(*set(columns) - LOCAL_STATE)))
            for model, columns in CUSTOMER_TEXT.items()
            if model not in NOT_EXPORTED
        }

    one_of_everything(api, project)
    before, exported = stored(), export(api)
    assert all(before.values()), "Give `one_of_everything` a row in each table that holds customers' text"
    for rows in (project.threads, project.contacts, project.collections, project.agent_versions):
        rows.all().delete()
    restore(project, exported)
    assert stored() == before
