"""The whole programs in programs/, each of which is its own oracle."""

import re
import shlex
import zlib
from pathlib import Path

from support.toolchain import ROOT, STENCILCC, Argument, Compiler, Result, run, sources_in

FOLDER = ROOT / "tests/programs"
DIRECTIVE = re.compile(
    r"^\s*// (expect|cuda|gridtools|mpi|(?:build-)?flags|(?:explain|output)(?:-not)?): (.*)$", re.M
)


class Program:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = f"{path.parent.name}/{path.name}"
        self.text = path.read_text()
        self.expects = set(self.words("expect"))
        self.build_flags = [f"-I{FOLDER}", f"-I{path.parent}", *self.words("build-flags")]

    def lines(self, directive: str) -> list[str]:
        return [value.strip() for name, value in DIRECTIVE.findall(self.text) if name == directive]

    def words(self, directive: str) -> list[str]:
        return shlex.split(" ".join(self.lines(directive)))

    def is_one_in(self, count: int) -> bool:
        """Whether it is in a fixed sample of about that share of the programs."""
        return zlib.adler32(self.name.encode()) % count == 0

    def translate(self, *flags: Argument, check: bool = True) -> Result:
        own = self.words("flags")
        if ("--pipeline" in flags or "--target" in flags) and "--pipeline" in own:
            position = own.index("--pipeline")
            del own[position : position + 2]
        command = [STENCILCC, self.path, f"-I{FOLDER}", *flags, *own]
        return run(*command, check=check, cwd=self.path.parent, timeout=60)

    def translate_into(self, folder: Path, *flags: Argument) -> Path:
        output = folder / f"output{'.cu' if 'cuda' in flags else self.path.suffix}"
        self.translate("-Werror", "-o", output, *flags)
        return output

    def expected(self, compiler: Compiler, folder: Path, *more: Argument) -> str:
        flags = ["-O1", "-w", *more, f"-I{ROOT}/share/include", *self.build_flags]
        source = compiler.build_source(self.path, *flags, into=folder / "source")
        printed = run(source).stdout
        assert printed, "the program prints nothing"
        return printed

    @property
    def cuda_refusal(self) -> str | None:
        """A part of the cause, if the program cannot move to a device."""
        return next(iter(self.marks("cuda", "refused")), None)

    @property
    def cuda_remarks(self) -> list[str]:
        return self.marks("cuda", "explain")

    def marks(self, target: str, word: str) -> list[str]:
        """The rest of each line `// target: word ...`."""
        parts = [line.partition(" ") for line in self.lines(target)]
        return [rest for first, _, rest in parts if first == word]

    def flags_for(self, target: str) -> list[str]:
        """For building its output for that target."""
        falls_back = "fallback" in self.expects or "fallback" in self.lines(target)
        return [*([] if falls_back else ["-DSTENCIL_STRICT"]), *self.words("build-flags")]


PROGRAMS = [Program(path) for path in sources_in(FOLDER)]
VALID = [program for program in PROGRAMS if "error" not in program.expects]
INVALID = [program for program in PROGRAMS if "error" in program.expects]
FOR_ALL_TARGETS = [program for program in VALID if "host" not in program.expects]
FOR_CUDA = [program for program in FOR_ALL_TARGETS if program.cuda_refusal is None]
