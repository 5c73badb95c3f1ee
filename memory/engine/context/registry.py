"""Every block of the context. The settings, their form, the API schema and the pages all follow from this list."""

from dataclasses import dataclass

from memory.engine.values import compact, gettext_noop

# What stands before and after a block's entries.
FIELDS, LIST, VALUE = ("{", "}"), ("[", "]"), ("", "")


def table(*columns: str) -> tuple[str, str]:
    return f'{{"columns":{compact(columns)},"rows":[', "]}"


@dataclass(frozen=True, slots=True)
class Block:
    name: str
    # What it is for, in words for an operator.
    purpose: str
    brackets: tuple[str, str]
    is_default: bool = True


# In the order that they are sent: what changes least comes first, so that providers can cache the prefix.
_BLOCKS = (
    Block(
        "profileFacts", gettext_noop("What is known about the contact, such as name, email and preferences."), FIELDS
    ),
    Block("previousConversations", gettext_noop("How many earlier conversations this contact has had."), VALUE),
    Block("knowledge", gettext_noop("Reference notes from the collections that the load asked for."), LIST),
    Block("activeSummary", gettext_noop("A short summary of the conversation so far."), LIST),
    Block("memoryCompression", gettext_noop("One line for each older turn that is no longer sent in full."), LIST),
    Block(
        "recentHighlights", gettext_noop("Pinned items, and older messages related to what the user just said."), LIST
    ),
    Block(
        "canonicalFacts",
        gettext_noop("The current ids, each with the turn and the tool that it came from."),
        table("turn", "from", "values"),
    ),
    Block("actionLedger", gettext_noop("The actions that the agent tried, in order, and how each one ended."), LIST),
    Block(
        "toolEvidence",
        gettext_noop("Recent tool calls, with what each was given and what it returned."),
        table("turn", "at", "tool", "input", "status", "output"),
    ),
    Block("toolReuseGuard", gettext_noop("Results that the agent can reuse without calling the tool again."), FIELDS),
    Block("workingMemory", gettext_noop("What kind of turn this is, the ids in play and the last error."), FIELDS),
    Block(
        "decisionState",
        gettext_noop("What is waiting for confirmation, and which value wins when two disagree."),
        FIELDS,
    ),
    Block("operationalState", gettext_noop("How the latest call of each tool ended."), FIELDS),
    Block(
        "statusAnswerMaterial",
        gettext_noop("Counts and times of tool calls, sent when the user asks what was done."),
        FIELDS,
    ),
    Block("conversationFrame", gettext_noop("The most recent messages."), LIST),
    Block("freshness", gettext_noop("The current time, and which results are too old to trust."), FIELDS),
    Block("toolCapture", gettext_noop("Whether the agent's tool calls are reaching memory."), FIELDS),
    Block("budget", gettext_noop("How many items were shortened or left out to fit the size limit."), FIELDS),
    Block("diagnostics", gettext_noop("Technical details of how this context was built."), FIELDS, is_default=False),
)
BLOCKS = {block.name: block for block in _BLOCKS}
