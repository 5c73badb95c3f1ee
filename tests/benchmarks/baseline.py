"""What load and save are compared with: a bare DRF view that checks a key and commits one row."""

import json

from django.db import models
from django.urls import path
from rest_framework.exceptions import PermissionDenied
from rest_framework.response import Response
from rest_framework.views import APIView

from memory.models.keys import ApiKey
from memory.services.store.crypto import token_digest
from tembory_admin import urls


class Row(models.Model):
    body = models.TextField()

    class Meta:
        app_label = "baseline"


class BaselineView(APIView):
    authentication_classes = ()

    def post(self, request):
        token = request.META["HTTP_AUTHORIZATION"].removeprefix("Bearer ")
        if ApiKey.objects.filter(digest=token_digest(token)).first() is None:
            raise PermissionDenied
        return Response({"id": Row.objects.create(body=json.dumps(request.data)).pk})


urlpatterns = [path("api/v1/baseline", BaselineView.as_view()), *urls.urlpatterns]
