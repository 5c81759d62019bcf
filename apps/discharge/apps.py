from django.apps import AppConfig


class DischargeConfig(AppConfig):
    name = "apps.discharge"

    def ready(self) -> None:
        from apps.bedside.signals import stays_scored
        from apps.discharge.assessing import assessments_update

        stays_scored.connect(assessments_update)
