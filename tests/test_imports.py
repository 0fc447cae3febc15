import subprocess
import sys


def loaded(code):
    command = [sys.executable, "-c", f"import sys; {code}; print(*sys.modules)"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def test_help_loads_no_table_or_model():
    modules = loaded("import stylelib.cli; stylelib.cli._parser().format_help()")
    assert "stylelib.cli" in modules and not {"torch", "pandas"} & set(modules)


def test_starting_a_run_and_showing_a_card_load_no_torch():
    modules = loaded("import stylelib.runs.book, stylelib.card.card; from stylelib.runs import start_run")
    assert "pandas" in modules and "torch" not in modules
