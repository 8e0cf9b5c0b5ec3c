// A plug-in whose parts show what is done with them. PROBE_FAULT adds one that is at fault.
#include <stencilcc/plugin.h>

#include <cstdlib>

namespace {
using namespace stencilcc::emitters;
using namespace stencilcc::ir;
using namespace stencilcc::passes;

void write_plain(LoopWriter& out, const Loop&) {
  out.scope(out.header(), [&] { out.body(); });
}

Verdict always(Dependences&, const Loop&, const Scope&) { return {}; }

// Its blocks are filled with a pattern, so that a copy that is left out shows.
constexpr const char* traced = R"(
static inline void traced(const char* what) {
  if (stencilcc_getenv("PROBE_TRACE")) stencilcc_dprintf(2, "%s\n", what);
}
static inline void* traced_allocate(unsigned long bytes) {
  static int calls;
  const char* refused = stencilcc_getenv("PROBE_REFUSE");
  if (refused && ++calls == *refused - '0') return 0;
  traced("allocate");
  return __builtin_memset(__builtin_malloc(bytes), 0x55, bytes);
}
static inline void traced_release(void* block, unsigned long bytes) {
  traced("release");
  __builtin_memset(block, 0x33, bytes);
  __builtin_free(block);
}
static inline void traced_in(void* to, const void* from, unsigned long bytes) {
  traced("in");
  __builtin_memcpy(to, from, bytes);
}
static inline void traced_out(void* to, const void* from, unsigned long bytes) {
  traced("out");
  __builtin_memcpy(to, from, bytes);
})";

const bool probes_added =
    add_storage({"Traced", "Reports its calls", traced, "traced_allocate", "traced_release",
                 "traced_in", "traced_out"}) &&
    add_schedule(
        {.name = "Dynamic",
         .summary = "Hands iterations to threads as they ask",
         .write =
             [](LoopWriter& out, const Loop& loop) {
               out.line(
                   "#pragma omp parallel for schedule(dynamic) num_threads(stencil_threads())");
               write_plain(out, loop);
             },
         .starts_threads = true,
         .inner_schedule = "Vectorize",
         .inner_storage = "Traced"}) &&
    add_schedule({.name = "InOrder",
                  .summary = "Keeps a whole nest in the source's order",
                  .write =
                      [](LoopWriter& out, const Loop& loop) {
                        out.line("in_order();");
                        write_plain(out, loop);
                      },
                  .allows = always,
                  .inner_schedule = "MapToForLoop",
                  .definitions = "static inline void in_order(void) {}"}) &&
    add_pass({.name = "CountLoops",
              .summary = "Says how deep the loops go",
              .options = {{"above", 0, 0, 9, "The depth that is worth a word"}},
              .run =
                  [](Region& region, Context& context) {
                    if (const int depth = loop_depth(region.body); depth > context.option("above"))
                      context.warn(region.location, std::to_string(depth) + " loops deep");
                  }}) &&
    add_pipeline({"probed",
                  "{version: 1, extends: openmp, groups: {Strips: [StripMining]}, "
                  "kernels: {sweep: [FoldConstants]}}"});

bool add_fault(const std::string& fault) {
  const auto idle = [](Region&, Context&) {};
  const auto emit = [](const Input&) { return Code(); };
  if (fault == "pass") return add_pass({.name = "LineBuffers", .run = idle});
  if (fault == "step") return add_pass({.name = "StripMining", .run = idle});
  if (fault == "schedule") return add_schedule({.name = "LoopToMap", .write = write_plain});
  if (fault == "storage") return add_storage({"Dynamic", "", "", "take", "give"});
  if (fault == "target") return add_target({.name = "cuda", .emit = emit});
  if (fault == "pipeline") return add_pipeline({"none", "version: 1"});
  if (fault == "spelling") return add_pass({.name = "My Pass", .run = idle});
  if (fault == "no_write") return add_schedule({.name = "Faulty"});
  if (fault == "no_release") return add_storage({.name = "Faulty", .allocate = "take"});
  if (fault == "no_pipeline") return add_target({.name = "faulty", .emit = emit});
  if (fault == "inner")
    return add_schedule({.name = "Faulty", .write = write_plain, .inner_storage = "Nowhere"});
  if (fault == "no_body")
    return add_schedule({.name = "Faulty", .write = [](LoopWriter&, const Loop&) {}});
  if (fault == "cycle") return add_pipeline({"faulty", "{version: 1, extends: faulty}"});
  return false;
}

const bool fault_added = std::getenv("PROBE_FAULT") && add_fault(std::getenv("PROBE_FAULT"));

}  // namespace
