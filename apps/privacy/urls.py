from django.urls import path

from apps.privacy import views

app_name = "privacy"
urlpatterns = [
    path("privacy/", views.find, name="find"),
    path("privacy/<uuid:key>/export/", views.export, name="export"),
    path("privacy/<uuid:key>/erase/", views.erase, name="erase"),
]
