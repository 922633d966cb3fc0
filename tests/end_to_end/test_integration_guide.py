from tests.support.documents import examples, python, shell
from tests.support.sandbox import KEY

GUIDE = "docs/integrator/integration.md"


def test_the_shell_examples_run(embedded_sandbox, tmp_path):
    printed = shell(examples(GUIDE, "sh"), tmp_path, url=embedded_sandbox.url, api_key=KEY)
    assert '"reference": "order-1001"' in printed
    assert printed.count('"result": "accepted"') == 3
    assert printed.count("delivered, posted before") == 3


def test_the_python_examples_run(embedded_sandbox, tmp_path):
    program = examples(GUIDE, "python")
    assert "00311" in python(program, tmp_path, url=embedded_sandbox.url, api_key=KEY)
    assert [
        each["issued"] for each in embedded_sandbox.ledger() if each["number"] == "2026/41"
    ] == [
        False,
        True,
    ]
