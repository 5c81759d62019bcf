from django.urls import path

from apps.registry.views import models, review, sharing, training

app_name = "registry"
urlpatterns = [
    path("models/", models.models, name="models"),
    path("models/train/", training.train, name="train"),
    path("models/train/sepsis-study/", training.study, name="study"),
    path("models/cohorts/<uuid:uuid>/", training.cohort, name="cohort"),
    path("models/runs/<uuid:uuid>/", training.run, name="run"),
    path("models/runs/<uuid:uuid>/cancel/", training.cancel, name="cancel"),
    path("models/comparisons/<uuid:uuid>/", review.comparison, name="comparison"),
    path("models/comparisons/<uuid:uuid>/propose/", review.propose, name="propose"),
    path("models/proposals/<uuid:uuid>/approve/", review.approve, name="approve"),
    path("models/proposals/<uuid:uuid>/decline/", review.decline, name="decline"),
    path("models/import/", sharing.import_, name="import"),
    path("models/<uuid:uuid>/", models.model, name="model"),
    path("models/<uuid:uuid>/card/", models.card, name="card"),
    path("models/<uuid:uuid>/report.json", models.report_file, name="report"),
    path("models/<uuid:uuid>/compare/", review.compare, name="compare"),
    path("models/<uuid:uuid>/export/", sharing.export, name="export"),
    path("models/<uuid:uuid>/shadow/", models.shadow, name="shadow"),
    path("models/<uuid:uuid>/roll-back/", models.roll_back, name="roll_back"),
    path("models/<uuid:uuid>/retire/", models.retire, name="retire"),
]
