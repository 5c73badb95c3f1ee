from django.urls import path

from memory.views.keys import views

urlpatterns = [
    path("keys", views.keys, name="keys"),
    path("keys/<int:pk>", views.key, name="key"),
    path("keys/<int:pk>/rotate", views.rotate, name="rotate_key"),
    path("keys/<int:pk>/revoke", views.revoke, name="revoke_key"),
]
