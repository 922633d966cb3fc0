from tests.support.command_line import run
from tests.support.shared import OFFICIAL, needs_shared
from tests.support.xsd_folders import edited_official_folder


@needs_shared
def test_the_official_schemas_do_not_differ():
    result = run("schema", "check", OFFICIAL / "invoice")
    assert (result.exit_code, result.stdout) == (0, "No differences.\n")


@needs_shared
def test_a_planted_difference_is_shown_at_its_field(tmp_path):
    result = run("schema", "check", edited_official_folder(tmp_path, '"TD29"', '"TD30"'))
    assert result.exit_code == 1
    assert "/TipoDocumento: code TD30\n    Varco:    (absent)\n    official: allow" in result.stdout
    assert result.stdout.endswith("Differences: 2.\n")


def test_a_folder_without_schemas_is_a_wrong_call(tmp_path):
    assert run("schema", "check", tmp_path).exit_code == 2
