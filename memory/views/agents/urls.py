from django.urls import path

from memory.views.agents import cases, rerun, versions

urlpatterns = [
    path("overview/versions", versions.version_list, name="versions"),
    path("overview/versions/<int:pk>", versions.version_page, name="version"),
    path("threads/<int:pk>/turns/<int:turn>/rerun", rerun.rerun_page, name="rerun"),
    path("threads/<int:pk>/turns/<int:turn>/keep", cases.keep, name="keep_case"),
    path("findings/cases", cases.case_list, name="cases"),
    path("findings/cases/<int:pk>", cases.case_page, name="case"),
]
