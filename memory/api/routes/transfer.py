"""Bringing history in, taking it out, and erasing it."""

import tempfile
from contextlib import ExitStack
from datetime import datetime
from typing import Annotated, Any, BinaryIO, get_args

from django.conf import settings
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404

from memory.api.calls import Call, named_fields
from memory.api.endpoints import reply
from memory.api.openapi import content
from memory.api.operations import Routes
from memory.api.reading import parse_multipart, receive
from memory.engine.errors import Refusal
from memory.engine.requests.declaring import Field, Fields, declaration
from memory.engine.requests.filters import Filters
from memory.engine.requests.names import NAME_FIELDS, NAMES, blank_names
from memory.engine.requests.readers import read_as_text, read_uuid
from memory.engine.requests.shapes import Link, member, shape
from memory.engine.values import JsonObject
from memory.models.imports import Import
from memory.models.jobs import Job
from memory.services.erasure.erasing import Erased, erase
from memory.services.erasure.finishing import Reason
from memory.services.erasure.targets import named_target
from memory.services.export.selection import select_execution, select_matching
from memory.services.export.writing import CONTENT_TYPES, SEPARATORS, start_export
from memory.services.imports.files import import_upload
from memory.services.imports.progress import error_text, import_json
from memory.services.reports.audit_payload import get_execution
from memory.services.reruns.running import RERUN_JOB, worded

api = Routes(tag="Import, export and erasure", permission="manage")
_FILE = member(str, format="binary", required=True)
_REMARKS = [shape(reason=str, count=int, places=member(list[str], "The first 20."))]


def _progress(job: Job) -> JsonObject:
    return {"done": job.progress.get("done", 0), "total": job.progress.get("total")}


JOB = shape(
    id=member(str, required=True),
    jobId=member(str, "The same as `id`.", source="id"),
    kind=member(str, required=True),
    status=member(str, required=True, enum=Job.Status.values),
    progress=member(shape(done=int, total=int | None), source=_progress, required=True),
    error=str | None,
    createdAt=datetime,
    url=member(Link, "Where to follow the job.", source=lambda job: f"/api/v1/jobs/{job.pk}"),
    runs=member(
        list[JsonObject] | None,
        "Of a rerun: each has `output`, `toolCalls`, `findings` and `verdict`.",
        source=lambda job: [*map(worded, job.progress.get("runs", ()))] if job.kind == RERUN_JOB else None,
    ),
    results=member(
        list[JsonObject] | None,
        "Of test cases: each has `id`, `verdict` and `change`.",
        source=lambda job: job.progress.get("results"),
    ),
)
IMPORT = JOB | shape(
    format=str | None,
    saved=member(int, "Turns that were new."),
    merged=member(int, "Turns that added to a saved execution."),
    duplicate=member(int, "Turns that added nothing."),
    skipped=int,
    skips=_REMARKS,
    notes=_REMARKS,
    code=str | None,
    finishedAt=datetime | None,
)
_IMPORT_OPTIONS = shape(
    dateOrder=member(str, "For dates like 03/04/2026.", enum=["dmy", "mdy"]),
    timeZone=member(str, "For times with no zone, such as America/Sao_Paulo. UTC unless given."),
    threadId=member(str, "For messages that name no session."),
)
_FILE_BODY = (
    content(_FILE, "application/octet-stream")["content"] | content(shape(file=_FILE), "multipart/form-data")["content"]
)
ERASED = shape(
    erased=member(bool, "False when the project held nothing under that id.", source="anything"),
    threads=int,
    executions=int,
    contacts=int,
    refusedRequests=member(int, source="refusals"),
    notErased=member(
        [
            shape(
                reason=member(str, enum=list(get_args(Reason))),
                kind=member(str, "thread, contact or note.", source=lambda found: found.row._meta.model_name),
                url=member(Link, source=lambda found: found.row.get_absolute_url()),
            )
        ],
        "What was found and left, such as another customer's thread that holds the same first name.",
    ),
)


@api.post("import", IMPORT, openapi={"requestBody": {"content": _FILE_BODY}, "responses": {"202": content(IMPORT)}})
def import_history(call: Call, options: Annotated[JsonObject, Fields(dict, _IMPORT_OPTIONS)]) -> HttpResponse:
    """Import history.

    The body is the file, or a form with a `file`. Its format is detected, and importing it twice changes nothing.
    A 200 means done; after a 202, follow `url`."""
    with ExitStack() as files:
        file: BinaryIO = files.enter_context(tempfile.TemporaryFile())
        advice = "Split it, or use `tembory import`."
        receive(call.http, file, limit=settings.MAX_IMPORT_BYTES, noun="file", advice=advice)
        if call.http.content_type == "multipart/form-data":
            advice = "Send the file as the body."
            fields, uploads = parse_multipart(call.http, file, TemporaryFileUploadHandler(), advice=advice)
            found = [files.enter_context(upload) for _, named in uploads.lists() for upload in named]
            if len(found) != 1:
                raise Refusal("Send exactly one file, as in: curl -F file=@history.csv", field="file")
            file, options = found[0].file, options | named_fields(fields)
        record = import_upload(project=call.project, file=file, options=options, actor=call.actor)
    job = _import_reply(call, record)
    # An error workflow posts every failed execution, also one that failed before its agent ran.
    if record.error and not (record.format == "n8n_executions" and record.skips):
        return reply(job | {"detail": error_text(record.error), "field": record.error["field"]}, 400)
    return reply(job, 200 if record.has_ended else 202)


@api.get("jobs/<str:id>", JOB, openapi={"responses": {"200": content(IMPORT)}})
def get_job(call: Call, id: str) -> JsonObject | Job:
    """Follow a job."""
    if (job_id := read_uuid(id)) is None:
        raise Http404
    record = call.project.imports.filter(pk=job_id).first()
    return _import_reply(call, record) if record else get_object_or_404(call.project.jobs, pk=job_id)


def _import_reply(call: Call, record: Import) -> JsonObject:
    return import_json(record) | {"url": f"{call.origin}/api/v1/jobs/{record.pk}"}


_EXPORTED = {"description": "", "content": {kind.partition(";")[0]: {} for kind in CONTENT_TYPES.values()}}


@api.get("export", {}, permission="read", strict=True, openapi={"responses": {"200": _EXPORTED}})
def export_executions(
    call: Call,
    filters: Annotated[JsonObject, Fields(dict, declaration(Filters).shape, declaration(Filters).accepted)],
    format: Annotated[str, Field(read_as_text, enum=list(CONTENT_TYPES)), "Only JSONL is signed and can be imported."],
    id: Annotated[Any, Field(lambda value, _: value, kind=str), "One execution, instead of the filters."],
    separator: Annotated[str, Field(read_as_text, enum=list(SEPARATORS)), "For CSV."],
) -> StreamingHttpResponse:
    """Export executions.

    Streams the audit payload of each execution that matches, by thread and turn. The format is JSONL unless given."""
    if blank := blank_names(filters):
        raise Refusal(
            f"{blank[0]} is empty, which would export everyone. Give it a value, or leave it out.", field=blank[0]
        )
    one = None if id is None else get_execution(call.project, id)
    export = start_export(
        selection=select_execution(one) if one else select_matching(call.project, filters),
        file_format=format.lower() or "jsonl",
        separator=separator or "comma",
        actor=call.actor,
    )
    return StreamingHttpResponse(export.chunks, headers=export.headers)


@api.post("erase", ERASED, strict=True, example={"threadId": "5511900000192"})
def erase_named(call: Call, names: Annotated[JsonObject, Fields(dict, NAMES, NAME_FIELDS)]) -> Erased:
    """Erase a thread or a contact.

    `threadId` alone erases every thread that bears it. `contactId` erases the contact, the ids linked to it, their
    threads and their turns in groups. Downloaded backups and exports are beyond its reach."""
    erased = erase(target=named_target(call.project, names), actor=call.actor)
    if not erased.anything:
        call.warnings.append("Nothing was erased: this project holds nothing under that id.")
    elif not erased.is_off_the_disk:
        call.warnings.append("Nothing of it is shown or sent any more. A job is clearing it from the database's files.")
    if erased.is_pending_outside:
        call.warnings.append("A job is deleting it in the connected Mem0 or chat memory too, and tries until it has.")
    return erased
