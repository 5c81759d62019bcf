from django.urls import path

from apps.tables.views import builder, reading

app_name = "tables"
urlpatterns = [
    path("tables/", reading.index, name="list"),
    path("tables/new/", builder.new, name="new"),
    path("tables/builds/<uuid:uuid>/", builder.build, name="build"),
    path("tables/builds/<uuid:uuid>/pick/<int:terms>/", builder.pick, name="pick"),
    path("tables/<uuid:uuid>/", reading.table, name="table"),
    path("tables/<uuid:uuid>/card/", reading.card, name="card"),
    path("tables/<uuid:uuid>/calculator/", reading.calculator, name="calculator"),
    path("tables/<uuid:uuid>/table.json", reading.json_file, name="json"),
    path("tables/<uuid:uuid>/bands.csv", reading.bands_file, name="bands"),
    path("tables/<uuid:uuid>/risks.csv", reading.risks_file, name="risks"),
    path("tables/<uuid:uuid>/edit/", builder.edit, name="edit"),
    path("tables/<uuid:uuid>/finalise/", builder.finalise, name="finalise"),
]
