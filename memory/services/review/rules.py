"""Adding, changing and deleting a project's own rules. A change holds from the next save."""

import secrets

import msgspec

from memory.engine.errors import Refusal
from memory.engine.review.rules import MAX_RULES, Rule, read_rules
from memory.engine.values import gettext_noop
from memory.models.projects import Project
from memory.services.projects.audit import Area, audit
from memory.services.store.transactions import write_transaction

_TOO_MANY = gettext_noop("The project has as many rules as it can hold. Delete one first.")


def new_rule_id() -> str:
    return secrets.token_hex(4)


def find_rule(project: Project, rule_id: str) -> Rule:
    for rule in read_rules(project.rules):
        if rule.id == rule_id:
            return rule
    raise Refusal("This project has no rule with this id.", code="not_found", field="id", status=404)


def save_rule(*, project: Project, rule: Rule, actor: str) -> None:
    """Replaces the rule that has its id, or adds it."""
    with write_transaction():
        rules = _locked_rules(project)
        if any(other.id != rule.id and msgspec.structs.replace(other, id=rule.id) == rule for other in rules.values()):
            raise Refusal(gettext_noop("The project already has this rule."), code="duplicate_rule", status=409)
        action = gettext_noop("Changed rule %(rule)s") if rule.id in rules else gettext_noop("Added rule %(rule)s")
        rules[rule.id] = rule
        if len(rules) > MAX_RULES:
            raise Refusal(_TOO_MANY, code="too_many_rules", status=409)
        _store(project, rules)
        audit(project, actor, Area.SETTINGS, action, rule=rule.id)


def delete_rule(*, project: Project, rule_id: str, actor: str) -> None:
    """What it has found stays."""
    with write_transaction():
        rules = _locked_rules(project)
        if rules.pop(rule_id, None):
            _store(project, rules)
            audit(project, actor, Area.SETTINGS, gettext_noop("Deleted rule %(rule)s"), rule=rule_id)


def _locked_rules(project: Project) -> dict[str, Rule]:
    stored = Project.objects.select_for_update(no_key=True).values_list("rules", flat=True).get(pk=project.pk)
    return {rule.id: rule for rule in read_rules(stored)}


def _store(project: Project, rules: dict[str, Rule]) -> None:
    project.rules = msgspec.to_builtins(list(rules.values()))
    project.save(update_fields=["rules"])
