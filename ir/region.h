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
  // The smaller id is first. Of a field whose extent is partly unknown, it speaks of the known
  // boxes.
  std::map<std::pair<SymbolId, SymbolId>, Separation> separate;
  std::set<SymbolId> rows_fit;  // Different indices of these fields are different elements.

  void require(SymbolId a, SymbolId b, Separation separation);
  void add(const Assumptions& more);
};

// A condition that is tested on entry. `failure` completes "the original code runs because ...".
struct Check {
  Expr condition;
  std::string failure;
};

// A compile-time fact that the analysis relied on, as a condition in the source's language.
struct Premise {
  std::string
      condition;  // `halo == 2`, `STENCILCC_EXPANDS(N, "100")`, `STENCILCC_HAS_TYPE(x, float)`
  std::string failure;  // `halo is no longer 2`

  [[nodiscard]] bool is_of_layout() const { return condition.starts_with("sizeof("); }
};

struct StridedRange {
  Range range;
  Expr stride;

  bool operator==(const StridedRange&) const = default;
};

// Elements that are all stored if `when` holds on entry.
struct StoredBox {
  std::vector<StridedRange> axes;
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
  bool wraps = false;          // Until GTIR: signed arithmetic wraps around, as under -fwrapv.
  bool ignores_types = false;  // Any store may reach any scalar, as under -fno-strict-aliasing.
  // `exp` and kin may come from the C library's vector versions.
  bool vector_math = false;
  std::vector<Hint> hints;                               // The kernel's, until they are followed.
  std::map<std::string, LibraryKernel> library_kernels;  // By their names in the catalogs.
  Platform platform = Platform::Host;
  std::optional<Distribution> distribution;  // Set if it is to be split over ranks.

  // From GTIR on: what the source touches of each field. Passes only ever touch less.
  std::map<SymbolId, std::vector<Box>> extents;
  Assumptions assumptions;

  // Tested on entry, beside the `assumptions`.
  std::vector<Check> checks;
  // If the checks pass and this holds, the original code is the faster, and runs.
  std::optional<Expr> small;
  // If this holds, the original code runs, silently: the domain is one that the body is not written
  // for, an assertion is going to fail, or an optional statement that the body lacks is switched
  // on.
  std::optional<Expr> declined;
  // What the source gives to `omp_set_num_threads`, or 0 if it does not get that far.
  std::optional<Expr> threads;
  std::map<SymbolId, Transfer> transfers;  // On a device. One of unknown extent has no span.

  Symbol& operator[](SymbolId id) { return symbols[static_cast<std::size_t>(id)]; }
  const Symbol& operator[](SymbolId id) const { return symbols[static_cast<std::size_t>(id)]; }
  [[nodiscard]] bool on_device() const { return platform == Platform::Device; }
  SymbolId add(Symbol symbol);
  [[nodiscard]] std::vector<SymbolId> ids() const;
  // Has the original code run if the condition holds on entry.
  void decline_if(const Expr& condition);
  // The symbol that owns the memory of `id`: itself, unless it is a view.
  [[nodiscard]] SymbolId owner(SymbolId id) const { return (*this)[id].view_of.value_or(id); }
  [[nodiscard]] Expr read(SymbolId id, std::vector<Expr> index = {}) const;
};

// Every expression that a region holds: in its statements, schedules, symbols and knowledge.
std::vector<Expr*> all_expressions(Region& region);

// The name for a derived field's value at a point: `lap` at (k, j - 1, i + 1) is `lap_jm1_ip1`.
std::string name_at(const Region& region, const std::string& name, const std::vector<Expr>& point);

}  // namespace stencilcc::ir
