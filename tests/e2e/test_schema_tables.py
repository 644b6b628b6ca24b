import subprocess
import sys
from pathlib import Path


def test_the_tables_are_those_of_the_installed_packages():
    script = Path(__file__).resolve().parents[2] / "tools/schema_tables.py"
    result = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
