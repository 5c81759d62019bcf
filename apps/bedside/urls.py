from django.urls import path

from apps.bedside import views

app_name = "bedside"
urlpatterns = [
    path("ward/", views.board, name="board"),
    path("ward/<uuid:uuid>/", views.patient, name="patient"),
    path("ward/<uuid:uuid>/course/", views.course, name="course"),
    path("census/", views.overview, name="overview"),
]
