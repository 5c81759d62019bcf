from django.urls import path

from apps.discharge.views import leaderboards, rounds

app_name = "discharge"
urlpatterns = [
    path("round/", rounds.ward_round, name="round"),
    path("round/<uuid:uuid>/", rounds.review, name="review"),
    path("round/decisions/", rounds.decisions, name="decisions"),
    path("round/decisions/<uuid:uuid>/", rounds.decision, name="decision"),
    path("round/checklist/<uuid:uuid>/", rounds.checklist, name="checklist"),
    path("models/leaderboards/", leaderboards.leaderboards, name="leaderboards"),
    path("models/leaderboards/new/", leaderboards.start, name="new_leaderboard"),
    path("models/leaderboards/<uuid:uuid>/", leaderboards.leaderboard, name="leaderboard"),
]
