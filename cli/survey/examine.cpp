#include <filesystem>

#include "cli/advice/edits.h"
#include "cli/input.h"
#include "cli/survey/findings.h"

namespace stencilcc::cli::survey {
namespace {

// A header has many spellings, and each source gives its own.
std::string one_spelling(const std::string& file) {
  return std::filesystem::weakly_canonical(file);
}

void add_site(const ir::Site& site, const passes::Pipeline& pipeline, int cores, Verdict& verdict) {
  verdict.has_site = true;
  for (const ir::Instance& instance : site.instances) {
    const ir::Location& lines = instance.region.location;
    const Assessment assessment = assess(instance, pipeline);
    Passage& passage = verdict.passages.emplace_back(
        Passage{.first = lines.line, .last = lines.last_line, .line = lines.line});
    if (!assessment.forecast.nests.empty())
      std::ranges::copy(work_arrays_of(instance), std::back_inserter(verdict.work_arrays));
    if (const auto& objection = assessment.objection; objection && site.is_automatic) {
      passage.is = objection->is_minor ? Passage::Is::Minor : Passage::Is::Unprofitable;
      passage.kind = objection->kind;
      passage.text = objection->text;
    } else {
      passage.gain = std::max(assessment.forecast.gain(cores), 1.0);
    }
  }
}

}  // namespace

Findings examine(const Options& options, int cores) {
  const Input input = read_input(options);
  const frontend::Outline& outline = input.reading.outline;
  Findings findings{
      options.file, "", outline.routines, {outline.flows.begin(), outline.flows.end()}};
  for (frontend::Routine& routine : findings.routines) routine.file = one_spelling(routine.file);
  for (const frontend::Source& source : input.reading.sources) {
    for (const frontend::Function& function : source.functions) {
      Verdict& verdict =
          findings.verdicts.emplace_back(Verdict{one_spelling(source.file), function.line});
      for (const frontend::Obstacle& obstacle : function.obstacles)
        verdict.passages.push_back({Passage::Is::Refused, obstacle.statement.line,
                                    obstacle.statement.last_line, 1, obstacle.place.line,
                                    obstacle.kind, obstacle.text});
      for (const ir::Site& site : source.sites)
        if (!site.is_inner && function.text.begin <= site.begin && site.begin < function.text.end)
          add_site(site, input.pipeline, cores, verdict);
    }
  }
  return findings;
}

}  // namespace stencilcc::cli::survey
