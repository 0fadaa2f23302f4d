from django.http import JsonResponse
from django.urls import path


def orders(request):
    return JsonResponse({})


def pay(request):
    raise TimeoutError("gateway timed out")


urlpatterns = [path("orders", orders), path("pay", pay)]
