"""Running notebooks in the tests' own process, which spares each the seconds of a kernel's imports."""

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


class _InProcess(Engine):
    @classmethod
    def execute_managed_notebook(cls, nb_man, kernel_name, **_):
        with shell() as run:
            for place, cell in enumerate(nb_man.nb.cells):
                if cell.cell_type == "code":
                    nb_man.cell_start(cell, place)
                    cell.outputs = run(cell.source)
                    if any(output.output_type == "error" for output in cell.outputs):
                        return


@contextmanager
def in_process():
    """Within it papermill starts no kernel, and a book's pages are made one at a time."""
    with (
        patch.dict(papermill_engines._engines, {None: _InProcess}),
        patch("stylelib.runs._kernels.cpu_count", lambda: 1),
        patch("papermill.engines.NotebookExecutionManager.save"),
    ):
        yield


def code_cells(path):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


def shown(path):
    """An executed notebook's sentences and tables, as text."""
    outputs = (output for cell in code_cells(path) for output in cell.outputs)
    return "\n\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)


# The command `stylelib`, in a process of its own that starts no kernels.
COMMAND = [sys.executable, __file__]

if __name__ == "__main__":
    from stylelib.cli import main

    with in_process():
        sys.exit(main())
