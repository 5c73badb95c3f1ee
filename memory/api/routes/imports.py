from memory.api.base import routes
from memory.api.imports import ImportView, JobView

urlpatterns = routes({"import": ImportView, "jobs/<str:id>": JobView})
