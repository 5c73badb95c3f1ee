"""Changing what a stored turn is remembered to have said, with all that was worked out from its words."""

import msgspec

from memory.engine.precompute import turn_memo
from memory.engine.snapshot import Message
from memory.models.executions import Execution
from memory.services.jobs.queue import restart_jobs
from memory.services.summaries.active import queue_rewrite
from memory.services.threads.tool_events import index_facts
from memory.services.threads.writer import ThreadWriter


def reword_turn(writer: ThreadWriter, execution: Execution, **fields: object) -> None:
    said_before = len(execution.messages)
    vars(execution).update(fields)
    if execution.is_saved:
        memo = turn_memo(execution.messages)
        fields |= {"memo": msgspec.to_builtins(memo), "has_facts": bool(memo.facts)}
        index_facts(execution, {None: memo.facts}, replace_existing=True)
    writer.reword_turn(execution, fields, new_messages=len(execution.messages) - said_before)


def replace_reply(writer: ThreadWriter, execution: Execution, sent: str, *, was_visible: bool) -> None:
    """Memory comes to hold what was really sent, which may be nothing. The agent's own reply stays as the draft.

    `was_visible` says that an earlier save stored the reply, so that a summary may have read it.
    """
    if sent.strip() == execution.output.strip():
        return
    draft = execution.draft
    others = [message for message in execution.messages if message.role != "assistant"]
    messages = [*others, Message("assistant", sent)] if sent else others
    reword_turn(
        writer,
        execution,
        output=sent,
        withheld_output="" if sent.strip() == draft.strip() else draft,
        message_list=[[message.role, message.text] for message in messages] if execution.message_list else [],
    )
    if was_visible:
        thread = writer.thread
        restart_jobs(thread)
        quoting = thread.summaries.filter(covers_turn__gte=execution.turn, withdrawn_revision=None)
        if quoting.exists():
            writer.withdraw_summaries(quoting.exclude(source="operator"))
            queue_rewrite(writer)
