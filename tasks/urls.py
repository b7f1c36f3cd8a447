from django.contrib.auth import views as auth
from django.urls import include, path

from tasks.pages import accounts, deciding, projects, settings, uploading

project = [
    path("start/", projects.start, name="start"),
    path("pause/", projects.pause, name="pause"),
    path("items/", projects.items, name="items"),
    path("items/add/", uploading.add_items, name="items-add"),
    path("gold/", deciding.gold, name="items-gold"),
    path("export/", projects.export, name="export"),
    path("settings/", settings.settings, name="settings"),
    path("new-question/", settings.new_question, name="settings-new-question"),
    path("questions/<question_name>/", settings.question, name="settings-question"),
    path("questions/<question_name>/lesson/", deciding.lesson, name="settings-lesson"),
    path("delete/", settings.delete, name="settings-delete"),
]

set_password = auth.PasswordResetConfirmView.as_view(
    template_name="tasks/set_password.html", post_reset_login=True, success_url="/"
)

urlpatterns = [
    path("", projects.projects, name="projects"),
    path("new/", uploading.new_project, name="new-project"),
    path("projects/<name>/", include(project)),
    path("sign-in/", auth.LoginView.as_view(template_name="tasks/sign_in.html"), name="sign-in"),
    path("sign-out/", auth.LogoutView.as_view(), name="sign-out"),
    path("welcome/<token>/", accounts.welcome, name="welcome"),
    path("join/<token>/", accounts.join, name="join"),
    path("guest/<token>/", accounts.guest, name="guest"),
    path("password/<uidb64>/<token>/", set_password, name="set-password"),
    path("account/", accounts.account, name="account"),
    path("accounts/", accounts.all_accounts, name="accounts"),
]
