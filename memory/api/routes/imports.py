"""Importing a file, and following a job."""

import tempfile
from contextlib import ExitStack
from typing import BinaryIO, cast

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.http import Http404, HttpResponse
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from memory.api.base import ApiView, reply, routes
from memory.api.openapi import documented, many, shape, typed
from memory.api.reading import body_stream
from memory.engine.errors import Refusal
from memory.engine.requests.bodies import camel_case
from memory.engine.requests.turns import read_uuid
from memory.engine.values import Cleaner, JsonObject, iso
from memory.models.jobs import Job
from memory.services.imports.files import import_upload
from memory.services.imports.progress import error_text, import_json

_REMARKS = many(shape({"reason": "string", "count": "integer", "places": many("string", "The first 20.")}))
_JOB = shape(
    {
        "id": "string",
        "jobId": typed("string", "The same as `id`."),
        "kind": "string",
        "status": typed("string", enum=Job.Status.values),
        "format": "string?",
        "progress": shape({"done": "integer", "total": "integer?"}),
        "saved": typed("integer", "Turns that were new."),
        "merged": typed("integer", "Turns that added to a saved execution."),
        "duplicate": typed("integer", "Turns that added nothing."),
        "skipped": "integer",
        "skips": _REMARKS,
        "notes": _REMARKS,
        "error": "string?",
        "code": "string?",
        "createdAt": "string",
        "finishedAt": "string?",
        "url": typed("string", "Where to follow the job."),
    },
    required=["id", "kind", "status", "progress"],
)
_FILE = typed("string", format="binary")


class ImportView(ApiView):
    @extend_schema(
        request={"application/octet-stream": _FILE, "multipart/form-data": shape({"file": _FILE}, required=["file"])},
        responses={(200, "application/json"): _JOB, (202, "application/json"): _JOB},
    )
    @documented(
        "Import history",
        tag="Import and export",
        description="The body is the file, or a form with a `file`. Its format is detected, and importing it twice "
        "changes nothing. A 200 means done; after a 202, follow `url`.",
        query={
            "dateOrder": typed("string", "For dates like 03/04/2026.", enum=["dmy", "mdy"]),
            "timeZone": typed("string", "For times with no zone, such as America/Sao_Paulo. UTC unless given."),
            "threadId": typed("string", "For messages that name no session."),
        },
        reply=_JOB,
    )
    def post(self, request: Request) -> HttpResponse:
        with ExitStack() as files:
            file: BinaryIO = files.enter_context(tempfile.TemporaryFile())
            _receive(request, file)
            options = self.query()
            if request.content_type.startswith("multipart/form-data"):
                file, fields = _form_file(request, file, files)
                options |= fields
            record = import_upload(project=self.project, file=file, options=options, actor=self.actor)
        job = {**import_json(record), "url": self.absolute(f"/api/v1/jobs/{record.pk}")}
        if record.error:
            return reply({**job, "detail": error_text(record.error), "field": record.error["field"]}, 400)
        return reply(job, 200 if record.has_ended else 202)


class JobView(ApiView):
    @documented("Follow a job", tag="Import and export", reply=_JOB)
    def get(self, request: Request, id: str) -> HttpResponse:
        job_id = read_uuid(id)
        if job_id is None:
            raise Http404
        url = self.absolute(f"/api/v1/jobs/{job_id}")
        if record := self.project.imports.filter(pk=job_id).first():
            return reply({**import_json(record), "url": url})
        job = self.project.jobs.filter(pk=job_id).first()
        if job is None:
            raise Http404
        state = {"kind": job.kind, "status": job.status, "progress": job.progress, "error": job.error or None}
        return reply({"id": job.pk, "jobId": job.pk, **state, "createdAt": iso(job.created_at), "url": url})


def _receive(request: Request, file: BinaryIO) -> None:
    limit, stated = settings.MAX_IMPORT_BYTES, request.META.get("CONTENT_LENGTH") or ""
    too_large = Refusal(
        f"The file is larger than {limit:,} bytes. Split it, or use `tembory import`.", code="too_large", status=413
    )
    cut_off = Refusal("The file stopped arriving before its end. Send it again.", code="bad_body")
    if stated.isdecimal() and int(stated) > limit:
        raise too_large
    stream = body_stream(request, limit)
    while file.tell() <= limit:
        try:
            piece = stream.read(1 << 20)
        except OSError:
            raise cut_off from None
        if not piece:
            break
        file.write(piece)
    if file.tell() > limit:
        raise too_large
    if stated.isdecimal() and file.tell() < int(stated):
        raise cut_off


def _form_file(request: Request, body: BinaryIO, files: ExitStack) -> tuple[BinaryIO, JsonObject]:
    headers = {"CONTENT_TYPE": request.META["CONTENT_TYPE"], "CONTENT_LENGTH": body.tell()}
    body.seek(0)
    try:
        fields, uploads = MultiPartParser(headers, body, [TemporaryFileUploadHandler()]).parse()
    except (MultiPartParserError, SuspiciousOperation):
        raise Refusal("The multipart form cannot be read. Send the file as the body.", code="bad_body") from None
    found = [files.enter_context(upload) for _, named in uploads.lists() for upload in named]
    if len(found) != 1:
        raise Refusal("Send exactly one file, as in: curl -F file=@history.csv", field="file")
    options = {camel_case(name): value for name, value in Cleaner().value(fields.dict()).items()}
    return cast(BinaryIO, found[0].file), options


urlpatterns = routes({"import": ImportView, "jobs/<str:id>": JobView})
