from icuweb.cli import main

STAYS = """stay_id,patient_id,unit,admitted_at,discharged_at,age,admission_type
long,1,ICU,2024-03-01T08:00Z,2024-03-05T08:00Z,72,medical
unmeasured,2,ICU,2024-03-01T08:00Z,2024-03-01T20:00Z,,
"""
MEASUREMENTS = """stay_id,time,variable,value,unit
long,2024-03-01T09:00Z,temperature,100.4,°F
long,2024-03-01T09:00Z,creatinine,177,µmol/L
long,2024-03-01T10:00Z,platelets,<5,10*9/L
long,2024-03-02T09:00Z,heart_rate,190,/min
"""


def test_every_stay_gets_whole_points_for_its_first_day(transactional_db, tmp_path, capsys):
    (tmp_path / "stays.csv").write_text(STAYS, encoding="utf-8")
    (tmp_path / "measurements.csv").write_text(MEASUREMENTS, encoding="utf-8")
    main(["scores", str(tmp_path)])
    assert capsys.readouterr().out.splitlines() == [
        "stay_id,apache2,saps2,sofa,lods,oasis,sofa2,qsofa,sirs,news2,swift",
        "long,8,21,6,4,14,6,0,0,0,0",
        "unmeasured,0,0,0,0,0,0,0,0,0,0",
    ]
