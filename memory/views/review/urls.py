from django.urls import path

from memory.views.review import model, rules, turn

urlpatterns = [
    path("findings/rules", rules.rule_list, name="rules"),
    path("findings/rules/new/<slug:kind>", rules.new_rule, name="new_rule"),
    path("findings/rules/<slug:rule_id>", rules.edit_rule, name="rule"),
    path("findings/review", model.review_page, name="review_settings"),
    path("threads/<int:pk>/turns/<int:turn>/mark", turn.mark, name="mark_turn"),
    path("threads/<int:pk>/turns/<int:turn>/review", turn.review, name="review_turn"),
]
