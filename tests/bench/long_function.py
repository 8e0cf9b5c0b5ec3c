"""Writes a long kernel, to time the translation itself."""

FIELDS = 12
STATEMENTS_PER_NEST = 20
OFFSETS = ["", " + 1", " - 1", " + ni", " - ni"]


def nest(number: int) -> list[str]:
    """Every fourth nest fills a temporary, which the next one reads at offsets."""
    fills = number % 4 == 0
    halo = 1 if fills else 2
    lines = [f"std::vector<double> t{number}(nk * nj * ni);"] if fills else []
    lines += [
        "for (int k = 0; k < nk; ++k)",
        f"for (int j = {halo}; j < nj - {halo}; ++j)",
        f"for (int i = {halo}; i < ni - {halo}; ++i) {{",
        "const int c = (k * nj + j) * ni + i;",
    ]
    values = STATEMENTS_PER_NEST - 2
    for n in range(values):
        reads_temporary = number % 4 == 1 and n < 3
        field = f"t{number - 1}" if reads_temporary else f"f{(number + n % 3 + 1) % FIELDS}"
        earlier = f" + 0.5 * v{n - 1}" if n else ""
        lines.append(f"const double v{n} = dt * {field}[c{OFFSETS[n % len(OFFSETS)]}]{earlier};")
    target = f"t{number}" if fills else f"f{number % FIELDS}"
    return [*lines, f"{target}[c] = v{values - 1};", "}"]


def long_function(nests: int) -> str:
    fields = ", ".join(f"double* f{n}" for n in range(FIELDS))
    lines = ["#include <vector>", "#pragma stencil kernel"]
    lines.append(f"void step(int nk, int nj, int ni, double dt, {fields}) {{")
    for number in range(nests):
        lines += nest(number)
    return "\n".join([*lines, "}", ""])
