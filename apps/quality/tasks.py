from celery import shared_task

from apps.quality.models import Analysis
from apps.quality.services import analysis_carry_out


@shared_task(name="quality.analyse")
def analyse(analysis_id: int) -> None:
    if analysis := Analysis.objects.filter(pk=analysis_id).first():
        analysis_carry_out(analysis=analysis)
