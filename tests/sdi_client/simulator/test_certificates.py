from sdi_client.simulator import certificates
from sdi_client.simulator.certificates import ensure_certificates


def test_two_processes_that_start_together_share_one_set(tmp_path, monkeypatch):
    issue = certificates._issue

    def issue_while_another_finishes(draft):
        monkeypatch.undo()
        ensure_certificates(tmp_path)
        issue(draft)

    monkeypatch.setattr(certificates, "_issue", issue_while_another_finishes)
    assert ensure_certificates(tmp_path).gateway.key.exists()
    assert [each.name for each in tmp_path.iterdir()] == ["certificates"]
