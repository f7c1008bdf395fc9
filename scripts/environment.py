"""Make .venv with gmmviz in it, on Linux, macOS and Windows.

Whichever Python the person has runs this file, so it keeps to what Python 3.6 understands.
"""

import os
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST = 11
# The last numba for Intel Macs stops at Python 3.13.
NEWEST_ON_INTEL_MAC = 13


def is_suitable(python):
    """Whether this command starts a Python that gmmviz can be installed in."""
    check = (
        "import platform, sys; intel_mac = (sys.platform, platform.machine()) == ('darwin', 'x86_64'); "
        f"sys.exit(sys.version_info < (3, {OLDEST}) or intel_mac and sys.version_info[1] > {NEWEST_ON_INTEL_MAC})"
    )
    try:
        return subprocess.call([*python, "-c", check], stderr=subprocess.DEVNULL) == 0
    except OSError:
        return False


def find_python():
    """The Python named in PYTHON or running this script or, if that will not do, another that is installed."""
    versions = [f"3.{minor}" for minor in range(OLDEST + 9, OLDEST - 1, -1)]
    others = [["py", f"-{version}"] if os.name == "nt" else [f"python{version}"] for version in versions]
    for python in [[os.environ.get("PYTHON", sys.executable)], *others]:
        if is_suitable(python):
            return python
    sys.exit(
        f"gmmviz needs Python 3.{OLDEST} or later (at most 3.{NEWEST_ON_INTEL_MAC} on an Intel Mac), and this is "
        f"Python {platform.python_version()}. Install one from python.org, then try again."
    )


def make_venv():
    """Make .venv, unless it works. One left by an older Python or by a failed attempt is replaced."""
    if is_suitable([str(PYTHON)]) and succeeds("-c", "import uv"):
        return
    if subprocess.call([*find_python(), "-m", "venv", "--clear", str(VENV)]):
        sys.exit("Python could not make .venv. On Debian and Ubuntu, run: sudo apt-get install python3-venv")
    # uv installs these packages several times faster than pip does.
    require("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")


def succeeds(*arguments):
    return subprocess.call([str(PYTHON), *arguments], stderr=subprocess.DEVNULL) == 0


def require(*arguments):
    if subprocess.call([str(PYTHON), *arguments], cwd=str(ROOT)):
        sys.exit("gmmviz could not be installed, for the reason above. Mend that, then try again.")


def install(extras):
    """Install gmmviz with these extras, such as "audio,formats". Does nothing the second time."""
    stamp, wanted = VENV / f"installed-{extras}", (ROOT / "pyproject.toml").read_bytes()
    if not (PYTHON.exists() and stamp.exists() and stamp.read_bytes() == wanted):
        print("Installing gmmviz in .venv. This takes a minute or two, once.", file=sys.stderr)
        make_venv()
        require("-m", "uv", "pip", "install", "--quiet", "--python", str(PYTHON), "--editable", f".[{extras}]")
        # Compile the inner loops now, rather than at the first press of Step.
        kernels = sorted((ROOT / "gmmviz" / "model" / "kernels").glob("[a-z]*.py"))
        with ThreadPoolExecutor(2) as pool:
            list(
                pool.map(
                    lambda file: require("-c", f"from gmmviz.model.kernels import load; load({file.stem!r})"), kernels
                )
            )
        stamp.write_bytes(wanted)
    if Path("/etc/debian_version").exists():
        install_system_libraries()


def install_system_libraries():
    ask = "from gmmviz.gui.app import missing_packages; print(*missing_packages(x11=True))"
    packages = subprocess.check_output([str(PYTHON), "-c", ask]).decode().split()
    if not any(Path("/usr/share/fonts").rglob("*.ttf")):
        packages.append("fonts-dejavu-core")
    if not packages:
        return
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        sys.exit(
            "Qt needs some system libraries. Install them with this, then try again:\n"
            f"  sudo apt-get update && sudo apt-get install {' '.join(packages)}"
        )
    subprocess.check_call(["apt-get", "update", "-qq"])
    subprocess.check_call(
        ["apt-get", "install", "-qq", "--yes", "--no-install-recommends", *packages],
        env=dict(os.environ, DEBIAN_FRONTEND="noninteractive"),
        stdout=subprocess.DEVNULL,
    )


def run(*arguments):
    """Hand this process over to .venv's Python."""
    command = [str(PYTHON), *arguments]
    if os.name == "nt":  # exec returns to the prompt at once there
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)
