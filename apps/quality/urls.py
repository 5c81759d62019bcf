from django.urls import path

from apps.quality import views

app_name = "quality"
urlpatterns = [
    path("units/", views.dashboard, name="dashboard"),
    path("units/<uuid:dataset>/", views.dashboard, name="dataset"),
    path("units/<uuid:dataset>/progress/", views.progress, name="progress"),
    path("units/<uuid:dataset>/retry/", views.retry, name="retry"),
    path("units/<uuid:dataset>/export.<slug:extension>", views.export, name="export"),
    path("units/<uuid:dataset>/<uuid:unit>/", views.unit, name="unit"),
    path("units/<uuid:dataset>/<uuid:unit>/report/", views.report, name="report"),
    path("units/<uuid:dataset>/<uuid:unit>/review/", views.review, name="review"),
]
