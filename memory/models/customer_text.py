"""Which columns hold customers' text. Every text or packed column belongs in one of the two lists, and a test says so.

Erasure searches the listed columns for a person, and clears their tables' files. Exports must carry them, and the
tests of masking plant personal data in each.
"""

from django.db.models import Model

from memory.models.agents import AgentVersion
from memory.models.audit import AuditEvent
from memory.models.cases import KeptCase
from memory.models.collections import Collection, Note
from memory.models.connections import Connection, OutsideMemory
from memory.models.contacts import Contact, ProfileFact
from memory.models.corrections import Correction, ToolKindFix
from memory.models.executions import Execution, Load, Tag
from memory.models.findings import Finding, WebhookDelivery
from memory.models.imports import Import, N8nSource, UploadPiece
from memory.models.jobs import Job
from memory.models.keys import ApiKey
from memory.models.lookup import LookupKey
from memory.models.projects import Invitation, Project
from memory.models.received import ReceivedMessage
from memory.models.refusals import RefusedRequest
from memory.models.reviews import Review
from memory.models.rollups import Rollup
from memory.models.search import Embedding, Passage, ThreadWord
from memory.models.sent_forms import SentForm
from memory.models.summaries import ModelChoice, ModelFailure, Summary, SummaryRequest
from memory.models.threads import Conversation, Thread
from memory.models.tool_events import FactEntry, ToolEvent


def _columns(names: dict[type[Model], str]) -> dict[type[Model], list[str]]:
    return {model: listed.split() for model, listed in names.items()}


# What a customer said, what was said to or of them, their ids, and all that is worked out from those.
CUSTOMER_TEXT = _columns(
    {
        Contact: "external_id channel_twin notes properties",
        ProfileFact: "key value",
        Thread: "external_id summary_error refusal person_name preview",
        Conversation: "stage tags",
        Execution: "message_id save_error counted tags memo feedback_comment error input output message_list extras "
        "withheld_output",
        ReceivedMessage: "message_id label text profile",
        # A prompt may name the customer of the first turn that used it.
        AgentVersion: "prompt",
        KeptCase: "thread_external_id contact_external_id name expect last_run recording",
        OutsideMemory: "user_id memories",
        Load: "moment visual manifest packed_context",
        ToolEvent: "memo evidence error stated_error input output description",
        Finding: "details evidence",
        Summary: "text trace",
        Correction: "key value replacement",
        Note: "title tags text",
        Tag: "name key",
        LookupKey: "key",
        FactEntry: "value",
        Passage: "terms words text",
        ThreadWord: "word turns",
        Embedding: "vector",
        Rollup: "label",
        SummaryRequest: "assignment attempts",
        RefusedRequest: "field detail thread_external_id contact_external_id body",
        Job: "error payload progress",
        Import: "options",
        UploadPiece: "encrypted",
    }
)
# An export leaves these out: they are built again from the other tables, or matter only to this server.
NOT_EXPORTED = {
    KeptCase,
    OutsideMemory,
    Tag,
    LookupKey,
    Passage,
    ThreadWord,
    Embedding,
    Rollup,
    SummaryRequest,
    RefusedRequest,
    Job,
    Import,
    UploadPiece,
}

# Settings, digests, codes, and the names of members, tools and workflows. A column with `choices` needs no listing.
OTHER_TEXT = _columns(
    {
        Project: "slug name settings tool_kinds muted_findings rules review webhook_url webhook_secret_encrypted "
        "channel report sends_to",
        AgentVersion: "version name model template tools",
        ReceivedMessage: "media",
        KeptCase: "agent_name verdict earlier_verdict",
        Invitation: "digest created_by",
        ApiKey: "name prefix digest permissions created_by",
        AuditEvent: "actor action details",
        ModelChoice: "url model key_encrypted workspace",
        Connection: "url secret_encrypted settings position error",
        ModelFailure: "endpoint message details",
        ToolKindFix: "tool kind made_by",
        Thread: "key scope namespace workflow_id node_id run_id",
        Execution: "run_id node_id workflow_id run_url intent matched_by tools_via usage time_zone gate model topic",
        Load: "engine_version settings",
        ToolEvent: "name call_id kind status stated_kind stated_status operator_status input_hash kind_basis "
        "status_basis node_type operation",
        Finding: "code severity tool decided_by",
        Correction: "role made_by undone_by",
        Collection: "name",
        Note: "source",
        Passage: "space language",
        Rollup: "metric",
        SummaryRequest: "outcome",
        RefusedRequest: "route key_name code",
        Job: "kind key",
        Import: "source_url actor format skips notes error",
        N8nSource: "url encrypted_key workflow_id error unfinished_ids gaps",
        Review: "model error error_details",
        # An answer is encrypted with a key that the store does not hold, and any erasure drops it.
        SentForm: "digest answer",
        WebhookDelivery: "error error_details",
    }
)
