from django.urls import path

from apps.registry import views

app_name = "registry"
urlpatterns = [
    path("models/", views.models, name="models"),
    path("models/train/", views.train, name="train"),
    path("models/train/sepsis-study/", views.study, name="study"),
    path("models/runs/<uuid:uuid>/", views.run, name="run"),
    path("models/<uuid:uuid>/", views.model, name="model"),
    path("models/<uuid:uuid>/report.json", views.report_file, name="report"),
    path("models/<uuid:uuid>/activate/", views.activate, name="activate"),
    path("models/<uuid:uuid>/retire/", views.retire, name="retire"),
]
