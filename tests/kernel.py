"""Running notebooks in the tests' own process, which spares each the seconds of a kernel's imports."""

import os
import sys
from contextlib import contextmanager
from unittest.mock import patch

import nbformat
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from nbformat.v4 import new_output
from papermill.engines import Engine, papermill_engines
from traitlets.config import Config


@contextmanager
def shell():
    """Yield a function that runs a cell, and gives its outputs."""
    config = Config(HistoryManager={"enabled": False})
    ipython = InteractiveShell.instance(config=config)
    ipython._showtraceback = lambda *_: None

    def run(source):
        with capture_output() as shown:
            result = ipython.run_cell(source, store_history=True)
        outputs = [new_output("display_data", out.data, metadata=out.metadata) for out in shown.outputs]
        outputs += [new_output("stream", name=name, text=text) for name, text in _streams(shown) if text]
        if error := result.error_before_exec or result.error_in_exec:
            outputs.append(new_output("error", ename=type(error).__name__, evalue=str(error), traceback=[]))
        return outputs

    run.namespace = ipython.user_ns
    try:
        yield run
    finally:
        ipython.restore_sys_module_state()
        ipython.cleanup()
        InteractiveShell.clear_instance()


def _streams(shown):
    return [("stdout", shown.stdout), ("stderr", shown.stderr)]


def _failed(outputs):
    return any(output.output_type == "error" for output in outputs)


def _again(run, cells):
    """Any cell can be run again. Last cell first, so that each meets what the later ones left behind."""
    start = next((place + 1 for place, cell in enumerate(cells) if "start_run(" in cell.source), 0)
    tables = dict(run.namespace.get("run", {}))
    with patch("matplotlib.figure.Figure.savefig"):  # Each figure has been drawn once.
        for cell in reversed([cell for cell in cells[start:] if "run.finish()" not in cell.source]):
            outputs = run(cell.source)
            assert not _failed(outputs) and _text(outputs) == _text(cell.outputs), (cell.source, outputs)
            assert all(table.equals(run.namespace["run"][key]) for key, table in tables.items()), cell.source


class _InProcess(Engine):
    again = False

    @classmethod
    def execute_managed_notebook(cls, nb_man, kernel_name, **_):
        cells = [cell for cell in nb_man.nb.cells if cell.cell_type == "code"]
        with shell() as run:
            for cell in cells:
                if cell.source == "get_ipython().reset()":
                    return _again(run, cells[:-1]) if cls.again else None
                nb_man.cell_start(cell, nb_man.nb.cells.index(cell))
                cell.outputs = run(cell.source)
                if _failed(cell.outputs):
                    return nb_man.cell_exception(cell, nb_man.nb.cells.index(cell))


@contextmanager
def in_process(again=False):
    """Within it papermill starts no kernel, and a book's pages are made one at a time."""
    with (
        patch.dict(papermill_engines._engines, {None: _InProcess}),
        patch.object(_InProcess, "again", again),
        patch("stylelib.runs.book.cpu_count", lambda: 1),
        patch("papermill.engines.NotebookExecutionManager.save"),
    ):
        yield


def _text(outputs):
    return "\n\n".join(output.data.get("text/plain", "") for output in outputs if "data" in output)


def code_cells(path):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


def shown(path):
    """An executed notebook's sentences and tables, as text."""
    return _text(output for cell in code_cells(path) for output in cell.outputs)


# The command `stylelib`, in a process of its own that starts no kernels. `--again` reruns every cell.
COMMAND = [sys.executable, __file__]

if __name__ == "__main__":
    from stylelib.cli import main

    with in_process(again="--again" in sys.argv):
        status = main([word for word in sys.argv[1:] if word != "--again"])
    print(end="", flush=True)
    os._exit(status)  # An orderly exit tidies up after every shell, which takes seconds.
