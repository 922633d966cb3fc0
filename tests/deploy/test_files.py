import json
import re
import shutil
import sys

from gateway.domain.states import Attention
from gateway.monitoring.alerts.concerns import Kind
from gateway.monitoring.metrics import exposition
from tests.support.shared import CHECKOUT
from tests.support.site import succeeds

DEPLOY = CHECKOUT / "deploy"
RULES = (DEPLOY / "prometheus/rules.yml").read_text()
DASHBOARD = json.loads((DEPLOY / "grafana/varco.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", ())]
ALERTS = re.findall(r"alert: (\w+)", RULES)


def test_every_rule_fires_at_its_limit_and_not_before():
    folder = DEPLOY / "prometheus"
    succeeds("promtool", "check", "config", "--syntax-only", "prometheus.yml", cwd=folder)
    succeeds("promtool", "test", "rules", "rules.test.yml", cwd=folder)
    tested = re.findall(r"alertname: (\w+)", (folder / "rules.test.yml").read_text())
    assert set(tested) == set(ALERTS)


def test_the_dashboard_has_a_row_for_each_queue_and_valid_queries(tmp_path):
    assert [panel["repeat"] for panel in DASHBOARD["panels"] if panel["type"] == "row"] == ["queue"]
    rules = [{"record": f"panel_{place}", "expr": query} for place, query in enumerate(QUERIES)]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    succeeds("promtool", "check", "rules", tmp_path / "rules.yml")


def test_rules_and_dashboard_name_only_metrics_that_exist(world):
    served = set(re.findall(r"varco_\w+", exposition(world.gateway).decode()))
    assert set(re.findall(r"varco_\w+", RULES + " ".join(QUERIES))) <= served


def test_systemd_accepts_the_units(tmp_path):
    units = shutil.copytree(DEPLOY / "systemd", tmp_path / "units")
    for unit in units.iterdir():
        # It checks that the program exists.
        unit.write_text(unit.read_text().replace("/opt/varco/.venv/bin/varco", sys.executable))
    names = ["varco@serve.service", "varco-backup.service", "varco-backup.timer"]
    printed = succeeds("systemd-analyze", "verify", *(units / name for name in names))
    # A misspelt setting only earns a warning.
    assert "varco" not in printed


def test_the_runbook_covers_every_alert():
    runbook = (CHECKOUT / "docs/operator/runbook.md").read_text()
    names = [*ALERTS, *Kind, *Attention]
    assert [name for name in names if not re.search(rf"`{name}[`:]", runbook)] == []
