from django.urls import path

from apps.intake.views import datasets, downloads, uploads

app_name = "intake"
urlpatterns = [
    path("datasets/", datasets.datasets, name="datasets"),
    path("datasets/<uuid:uuid>/", datasets.dataset, name="dataset"),
    path("deliveries/<uuid:uuid>/", datasets.delivery, name="delivery"),
    path("deliveries/<uuid:uuid>/set-aside.csv", downloads.set_aside, name="set_aside"),
    path("deliveries/<uuid:uuid>/withdraw/", datasets.withdraw, name="withdraw"),
    path("mappings/<uuid:uuid>.json", downloads.saved_mapping, name="saved_mapping"),
    path("mappings/<uuid:uuid>/delete/", datasets.delete_mapping, name="delete_mapping"),
    path("uploads/new/", uploads.new, name="new_upload"),
    path("uploads/template.<slug:extension>", downloads.template, name="template"),
    path("uploads/<uuid:uuid>/", uploads.detail, name="upload"),
    path("uploads/<uuid:uuid>/pieces/<int:offset>/", uploads.piece, name="upload_piece"),
    path("uploads/<uuid:uuid>/change/", uploads.change, name="upload_change"),
    path("uploads/<uuid:uuid>/mapping/", uploads.mapping, name="upload_mapping"),
    path("uploads/<uuid:uuid>/confirm/", uploads.confirm, name="upload_confirm"),
    path("uploads/<uuid:uuid>/discard/", uploads.discard, name="upload_discard"),
]
