from varco.cli.main import varco

varco(prog_name="varco")
