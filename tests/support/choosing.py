"""What the tests of choices and views share."""

from pathlib import Path

from support.toolchain import STENCILCC, run

MODEL = """\
#pragma stencil kernel scratch(flux)
void diffuse(int nj, int ni, double u[nj][ni], double flux[nj][ni], double out[nj][ni]) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni - 1; ++i)
      flux[j][i] = u[j][i + 1] - u[j][i];
  for (int j = 0; j < nj; ++j)
    for (int i = 1; i < ni - 1; ++i)
      out[j][i] = u[j][i] +
                  0.1 * (flux[j][i] - flux[j][i - 1]);
}

#pragma stencil kernel
void sweep(int n, double* a) {
  for (int i = 1; i < n; ++i) a[i] += a[i - 1];
}
"""


def write(name: str, text: str) -> Path:
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def output(*arguments: str | Path) -> str:
    """What a run prints that succeeds and has nothing to say."""
    result = run(STENCILCC, *arguments)
    assert result.stderr == ""
    return result.stdout


def complaint(*arguments: str | Path, status: int = 1) -> str:
    result = run(STENCILCC, *arguments, check=False)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    return result.stderr


def dialogue(*lines: str, source: str = "model.c") -> str:
    """What the optimiser says. Its output goes to out.c."""
    script = "".join(f"{line}\n" for line in lines)
    return run(STENCILCC, source, "--optimize", "-o", "out.c", stdin=script).stdout
