"""The disk is lost some time after a backup, and SdI remembers what Varco has forgotten."""

from concurrent.futures import ThreadPoolExecutor

from gateway.accounts import companies
from tests.support.servers import eventually
from tests.support.site import Site
from tests.support.world import OTHER_SELLER, invoice


def test_a_backup_taken_under_load_is_restored_and_nothing_is_issued_twice(tmp_path):
    with Site(tmp_path) as site, ThreadPoolExecutor() as pool:
        companies.add(site.gateway, OTHER_SELLER, "Bottega")
        companies.change(site.gateway, OTHER_SELLER, {"on_hold": True})
        site.start("simulator")
        serve = site.start("serve")
        site.await_ready()
        issued = site.api.reaches(site.api.accept(invoice("0")), "delivered")
        waiting = site.api.accept(invoice("1000000", seller=OTHER_SELLER))

        backup, ids = pool.submit(site.run, "backup", tmp_path / "night.backup"), [waiting]
        while not backup.done():
            ids.append(site.api.accept(invoice(str(len(ids)))))
        assert backup.result().returncode == 0
        companies.change(site.gateway, OTHER_SELLER, {"on_hold": False})
        ids.append(site.api.accept(invoice("2000000")))
        for id in ids:
            site.api.reaches(id, "delivered")
        ledger = site.api.ledger()

        site.stop(serve)
        site.db.close()
        for file in tmp_path.glob("varco.db*"):
            file.unlink()
        assert site.run("restore", tmp_path / "night.backup").returncode == 0
        companies.change(site.gateway, OTHER_SELLER, {"on_hold": False})
        site.start("serve")
        site.await_ready()

        assert site.api.invoice(issued["id"]) == issued
        assert site.api.invoice(waiting)["attention"] == "restored"
        forgotten = site.api.accept(invoice("2000000"))
        eventually(lambda: site.api.invoice(forgotten)["attention"] == "number_taken")
        assert [each["error"] for each in site.api.ledger() if each not in ledger] == ["00404"]

        settled = site.run("restored", "settle", "delivered", "--all", "--reason", "On the portal")
        assert settled.returncode == 0
        assert set(site.states()) == {"delivered", "uncertain"}
        assert site.states()["uncertain"] == 1
        *faults, _ = site.run("verify").stdout.splitlines()
        missing = site.api.get("/v1/invoices?attention=file_missing&limit=1000").json()["items"]
        assert {line.split()[0] for line in faults} == {each["id"] for each in missing} >= {waiting}
