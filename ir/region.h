// A region: a run of statements that is translated as one, with all that is known about it.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "ir/distribution.h"
#include "ir/stmt.h"
#include "ir/symbol.h"

namespace stencilcc::ir {

enum class Stage : std::uint8_t { Definition, Gtir, Oir };

// What works on a region's fields.
enum class Platform : std::uint8_t {
  Host,       // The host's own threads.
  Device,     // A device with memory of its own, such as a GPU.
  GridTools,  // GridTools, with any of its backends.
};

// How far two symbols' memory must be kept apart.
enum class Separation : std::uint8_t { ApartOrSame, Apart };

// What a transformation needs and cannot prove.
struct Assumptions {
  std::map<std::pair<SymbolId, SymbolId>, Separation> separate;  // The smaller id is first.
  std::set<SymbolId> rows_fit;  // Different indices of these fields are different elements.

  void require(SymbolId a, SymbolId b, Separation separation);
  void add(const Assumptions& more);
};

// A condition that is tested on entry. `failure` completes "the original code runs because ...".
struct Check {
  Expr condition;
  std::string failure;
};

// Offsets from a symbol's address, in elements, that are touched if `when` holds.
struct Span {
  Expr when;
  Range offsets;
};

// A test on entry that `symbol` overlaps none of `others`. If `same_layout` holds, one of them may
// instead start at the very same address.
struct Overlap {
  SymbolId symbol{};
  std::vector<SymbolId> others;
  Expr same_layout;
};

// A compile-time fact that the analysis relied on, as a condition in the source's language.
struct Premise {
  std::string condition;  // `halo == 2`, `STENCIL_EXPANDS(N, "100")`, `STENCIL_HAS_TYPE(x, float)`
  std::string failure;    // `halo is no longer 2`
};

// `Close` allows for a regrouped sum or product. `None` is for what is only restored.
enum class Comparison : std::uint8_t { Exact, Close, None };

struct WatchedAxis {
  Range range;
  Expr stride;

  bool operator==(const WatchedAxis&) const = default;
};

// A scalar, or a box of a field's elements, that may be written if `when` holds on entry.
struct Watch {
  SymbolId symbol{};
  std::vector<WatchedAxis> axes;
  Comparison comparison = Comparison::Exact;
  Expr when;

  bool operator==(const Watch&) const = default;
};

// `--verify`: what is saved before the tuned code runs, restored for the original, and compared.
struct Verification {
  std::vector<Watch> watches;
  std::set<SymbolId> swapped;  // The same is done with these pointers or vectors themselves.
  std::string refusal;         // If not empty, why only the original code runs.
};

// Elements that are all stored if `when` holds on entry.
struct StoredBox {
  std::vector<WatchedAxis> axes;
  Expr when;
};

// What comes back from a device: nothing, the stored boxes, or each byte that has changed.
enum class Download : std::uint8_t { None, Boxes, Changes };

// What is copied of an External that is in the host's memory. `upload` is for its whole span.
struct Transfer {
  bool upload = false;
  Download download = Download::None;
  std::vector<StoredBox> boxes;
  // If its extent is not known: asserts `stencil_reach(offset)` of all that the region touches.
  Block scan;
};

// A catalog's kernel that the region calls.
struct LibraryKernel {
  std::string declaration;  // What must stand before the source.
  bool is_exact = false;    // Each of the calls gives the source's bits.
};

struct Region {
  Stage stage = Stage::Definition;
  std::string kernel;  // The name of the function.
  Location location;
  std::deque<Symbol> symbols;  // A deque, so that references outlive add().
  Block body;

  // True on entry, about Externals that the region leaves unchanged: after `if (nk < 2) return;`
  // it holds `nk >= 2`.
  std::vector<Expr> facts;
  std::vector<Premise> premises;
  // Floating scalars whose sums or products may be regrouped, with Op::Add or Op::Multiply.
  std::map<SymbolId, Op> reductions;
  // Threads of the user's own team run it, so it may start none.
  bool in_team = false;
  // Its original code shares work among threads, or among a vector's lanes, with OpenMP.
  bool has_own_threads = false;
  // `exp` and kin may come from the C library's vector versions.
  bool vector_math = false;
  std::vector<Hint> hints;                               // The kernel's, until they are followed.
  std::map<std::string, LibraryKernel> library_kernels;  // By their names in the catalogs.
  Platform platform = Platform::Host;
  std::optional<Distribution> distribution;  // Set if it is to be split over ranks.

  // From GTIR on: what the source touches of each field. Passes only ever touch less.
  std::map<SymbolId, std::vector<Box>> extents;
  Assumptions assumptions;

  // The entry checks. Lowering for the target turns `assumptions` into these.
  std::vector<Check> checks;
  std::map<SymbolId, std::vector<Span>> spans;
  std::vector<Overlap> overlaps;
  // If the checks pass and this holds, the original code is the faster, and runs.
  std::optional<Expr> small;
  // If this holds, the original code runs, as a column is shorter than the body takes it to be.
  std::optional<Expr> shallow;
  std::optional<Verification> verification;
  std::map<SymbolId, Transfer> transfers;  // On a device. One of unknown extent has no span.

  Symbol& operator[](SymbolId id) { return symbols[static_cast<std::size_t>(id)]; }
  const Symbol& operator[](SymbolId id) const { return symbols[static_cast<std::size_t>(id)]; }
  [[nodiscard]] bool on_device() const { return platform == Platform::Device; }
  SymbolId add(Symbol symbol);
  [[nodiscard]] std::vector<SymbolId> ids() const;
  // The symbol that owns the memory of `id`: itself, unless it is a view.
  [[nodiscard]] SymbolId owner(SymbolId id) const { return (*this)[id].view_of.value_or(id); }
  [[nodiscard]] Expr read(SymbolId id, std::vector<Expr> index = {}) const;
};

// The name for a derived field's value at a point: `lap` at (k, j - 1, i + 1) is `lap_jm1_ip1`.
std::string name_at(const Region& region, const std::string& name, const std::vector<Expr>& point);

}  // namespace stencilcc::ir
