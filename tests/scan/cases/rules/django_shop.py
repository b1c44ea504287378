import hmac

from django.db import models
from django.http import HttpResponse
from django.utils.decorators import method_decorator
from django.views import View
from django.views.decorators.csrf import csrf_exempt

CORS_ALLOW_ALL_ORIGINS = True  # expect: CWE-942
CORS_ALLOW_CREDENTIALS = True
MIDDLEWARE = ["django.contrib.sessions.middleware.SessionMiddleware"]  # expect: CWE-352


class Order(models.Model):
    price = models.IntegerField()


@csrf_exempt  # expect: CWE-352
def order(request):
    Order.objects.create(**request.POST.dict())  # expect: CWE-915
    return HttpResponse()


@csrf_exempt
def paid(request):
    return HttpResponse(status=200 if hmac.compare_digest(request.headers["X-Signature"], "") else 403)


@method_decorator(csrf_exempt, name="dispatch")  # expect: CWE-352
class Transfer(View):
    def post(self, request):
        return HttpResponse()
