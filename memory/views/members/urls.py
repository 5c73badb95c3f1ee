from django.urls import path

from memory.views.members import views

urlpatterns = [
    path("settings/members", views.members, name="members"),
    path("settings/members/<int:pk>/role", views.set_role, name="set_role"),
    path("settings/members/<int:pk>/remove", views.remove, name="remove_member"),
    path("settings/members/invitations/<int:pk>/withdraw", views.withdraw, name="withdraw_invitation"),
]
