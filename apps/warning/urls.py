from django.urls import path

from apps.warning import views

app_name = "warning"
urlpatterns = [
    path("alerts/", views.inbox, name="inbox"),
    path("alerts/<uuid:uuid>/answer/", views.answer, name="answer"),
    path("alerts/budget/<uuid:uuid>/", views.budget, name="budget"),
    path("alerts/budget/<uuid:uuid>/measure/", views.measure, name="measure"),
]
