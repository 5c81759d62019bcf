from django.urls import path

from apps.monitoring import views

app_name = "monitoring"
urlpatterns = [
    path("monitoring/", views.overview, name="overview"),
    path("monitoring/models/<uuid:uuid>/", views.model, name="model"),
    path("monitoring/<uuid:uuid>/close/", views.close, name="close"),
]
