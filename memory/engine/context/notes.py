"""What each block is, in words for an operator."""

from memory.engine.values import gettext_noop

BLOCK_NOTES: dict[str, str] = {
    "profileFacts": gettext_noop("What is known about the contact, such as name, email and preferences."),
    "previousConversations": gettext_noop("How many earlier conversations this contact has had."),
    "knowledge": gettext_noop("Reference notes from the collections that the load asked for."),
    "activeSummary": gettext_noop("A short summary of the conversation so far."),
    "memoryCompression": gettext_noop("One line for each older turn that is no longer sent in full."),
    "recentHighlights": gettext_noop("Pinned items, and older messages related to what the user just said."),
    "canonicalFacts": gettext_noop("The current ids, each with the turn and the tool that it came from."),
    "actionLedger": gettext_noop("The actions that the agent tried, in order, and how each one ended."),
    "toolEvidence": gettext_noop("Recent tool calls, with what each was given and what it returned."),
    "toolReuseGuard": gettext_noop("Results that the agent can reuse without calling the tool again."),
    "workingMemory": gettext_noop("What kind of turn this is, the ids in play and the last error."),
    "decisionState": gettext_noop("What is waiting for confirmation, and which value wins when two disagree."),
    "operationalState": gettext_noop("How the latest call of each tool ended."),
    "statusAnswerMaterial": gettext_noop("Counts and times of tool calls, sent when the user asks what was done."),
    "conversationFrame": gettext_noop("The most recent messages."),
    "freshness": gettext_noop("The current time, and which results are too old to trust."),
    "toolCapture": gettext_noop("Whether the agent's tool calls are reaching memory."),
    "budget": gettext_noop("How many items were shortened or left out to fit the size limit."),
    "diagnostics": gettext_noop("Technical details of how this context was built."),
}
