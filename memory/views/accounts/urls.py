from django.contrib.auth.views import LogoutView
from django.urls import path

from memory.views.accounts import views

urlpatterns = [
    path("login", views.SignIn.as_view(), name="login"),
    path("logout", LogoutView.as_view(), name="logout"),
    path("password", views.change_password, name="password"),
    path("join/<slug:token>", views.join, name="join"),
]
