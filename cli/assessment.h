// Translates a region on trial, and judges whether that pays.
#pragma once

#include "frontend/frontend.h"
#include "ir/analysis/roofline.h"
#include "passes/pipeline/unit.h"

namespace stencilcc::cli {

// Judgements are for a machine of this size, so that the output is the same on all.
inline constexpr int usual_cores = 8;

// Why automatic mode leaves a region as written.
struct Objection {
  std::string kind;  // The same for all with this cause. Empty if there is nothing to mend.
  std::string text;
  bool is_minor = false;  // The region is only a part of a nest, whose own obstacle says more.
};

struct Assessment {
  passes::Unit unit;
  ir::Forecast forecast;
  std::optional<Objection> objection;
};

// For the OpenMP target, without the pipeline's choices. A failure is an objection too.
Assessment assess(const ir::Instance& instance, passes::Pipeline pipeline);
// `instance` has the region that `tuned` was made from.
ir::Forecast forecast_of(const ir::Instance& instance, const ir::Region& tuned);
// The nests with a tenth of the work or more that get no threads, the heaviest first.
std::vector<ir::NestForecast> nests_on_one_thread(const ir::Forecast& forecast,
                                                  const ir::Region& tuned);
// The region as GTIR, before any pass.
ir::Region plain_gtir(ir::Region region);

// A site's first byte, and whether it is an inner one.
using SiteKey = std::pair<std::size_t, bool>;

struct Selection {
  std::map<SiteKey, std::vector<passes::Unit>> lowered;  // For each instance that is kept.
  std::map<ir::Location, Objection> left;
};

// Takes the automatic sites that would not pay out of the source.
Selection select_sites(frontend::Source& source, const passes::Pipeline& pipeline);
// Takes out the marks of the automatic kernels that have no site.
void unmark_idle_kernels(frontend::Source& source);

}  // namespace stencilcc::cli
