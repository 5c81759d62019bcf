from django.urls import path

from apps.administration.views import trail, units, users

app_name = "administration"
urlpatterns = [
    path("access/", users.index, name="users"),
    path("access/users/new/", users.new, name="new_user"),
    path("access/users/from-another-unit/", users.borrow, name="borrow"),
    path("access/users/<uuid:uuid>/", users.detail, name="user"),
    path("access/users/<uuid:uuid>/act/", users.act, name="act"),
    path("access/units/", units.index, name="units"),
    path("access/units/<uuid:uuid>/", units.detail, name="unit"),
    path("access/units/<uuid:uuid>/delete/", units.delete, name="delete_unit"),
    path("audit/", trail.trail, name="audit_trail"),
    path("audit/export.csv", trail.download, name="audit_export"),
]
