from django.contrib.auth.decorators import login_required
from django.urls import include, path, re_path
from rest_framework.routers import DefaultRouter

from . import views

router = DefaultRouter()
router.register("tags", views.TagViewSet)

urlpatterns = [
    path("<int:number>/<str:title>/", views.show),
    re_path(r"^year/(?P<year>[0-9]{4})/(?P<rest>.*)$", login_required(views.archive)),
    path("files/", include([path("<path:name>", views.Download.as_view())])),
    path("api/", include(router.urls)),
]
