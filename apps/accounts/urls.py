from django.urls import path

from apps.accounts.views import account, signing_in, single_sign_on

app_name = "accounts"

urlpatterns = [
    path("", account.home, name="home"),
    path("sign-in/", signing_in.SignIn.as_view(), name="sign_in"),
    path("sign-in/next/", signing_in.next_step, name="next_step"),
    path("sign-in/sso/", single_sign_on.start, name="sso"),
    path("sign-in/sso/return/", single_sign_on.come_back, name="sso_return"),
    path("sign-out/", single_sign_on.sign_out, name="sign_out"),
    path("session/", account.session, name="session"),
    path("password/", account.change_password, name="change_password"),
    path("second-factor/", account.own_second_factor, name="second_factor"),
]
