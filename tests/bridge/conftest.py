import site
import venv
from pathlib import Path

import pytest

from dsh_bridge._runtime.bootstrap import interpreter


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    """An interpreter with the project and the test plugins, which chatters as it starts."""
    folder = tmp_path_factory.mktemp("python")
    venv.create(folder, symlinks=True)
    lines = [
        *(f"import site; site.addsitedir({path!r})" for path in site.getsitepackages()),
        str(Path(__file__).parent / "plugins"),
        "import os; os.write(1, b'a greeting with no end of line')",
    ]
    (next(folder.glob("**/site-packages")) / "tests.pth").write_text("\n".join(lines))
    return str(interpreter(folder))
