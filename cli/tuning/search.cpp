#include "cli/tuning/search.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>
#include <optional>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

#include "cli/translate.h"
#include "cli/tuning/changes.h"

namespace stencilcc::cli::tuning {
namespace {

constexpr double least_gain = 1.03;  // Anything less is taken for noise.
constexpr std::size_t runs_for_a_time = 3;
// The final rounds, in each of which both the leader and the base run.
constexpr int fewest_rounds = 3;
constexpr int most_rounds = 7;

template <class Value>
Value median(std::vector<Value> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

struct Variant {
  passes::Pipeline pipeline;
  std::vector<Change> changes;  // From the base.
  Translation profiled;
  Seconds time{};
};

class Search {
 public:
  Search(const Input& input, const Options& options, Program& program)
      : input_(&input),
        options_(options),
        program_(&program),
        start_(Clock::now()),
        end_(start_ + Seconds(options.tune->budget)) {
    options_.explain.clear();
    options_.explain_kernels = false;
    options_.warnings_are_errors = false;
  }

  Finding run() {
    program_->set_deadline(end_);
    measure_base();
    const Time last_try = end_ - 1.5 * program_->cost(2 * fewest_rounds, fewest_rounds + 1);
    program_->set_deadline(last_try);
    bool is_complete = true;
    try {
      descend(last_try);
    } catch (const OutOfTime&) {
      is_complete = false;
      show("the budget ends the search here");
    }
    if (leader_.changes.empty())
      return {base_.pipeline, fmt::format("no change, as no variant was faster and right{}",
                                          is_complete ? "" : " within the budget")};
    program_->set_deadline(end_);
    return final_rounds();
  }

 private:
  void show(const std::string& text) const {
    std::cerr << fmt::format("[{:5.0f} s] {}\n", Seconds(Clock::now() - start_).count(), text);
  }

  void show(Seconds time, const std::string& text) const {
    show(fmt::format("{:12.3f} ms {:6.2f}x  {}", 1000 * time.count(), base_.time / time, text));
  }

  Translation translated(const passes::Pipeline& pipeline, bool Options::* mode) const {
    Options options = options_;
    options.*mode = true;
    std::ostringstream unread;
    return translate(input_->source(), pipeline, options, unread);
  }

  Seconds typical_time(const Variant& variant, std::vector<Seconds> times) {
    while (times.size() < runs_for_a_time) times.push_back(program_->time(variant.profiled.text));
    return median(times);
  }

  void measure_base() {
    base_ = {input_->pipeline, {}, translated(input_->pipeline, &Options::profile)};
    const Translation verified = translated(base_.pipeline, &Options::verify);

    base_.time = typical_time(base_, {});
    show(base_.time, "the base");
    verified_kernels_ = program_->verify(verified.text);
    seen_.insert(base_.profiled.text);
    leader_ = base_;
  }

  // Goes round the changes until each has been tried on the same leader.
  void descend(Time last_try) {
    const std::vector<Change> changes = changes_of(base_.pipeline);
    for (std::size_t next = 0, in_vain = 0; in_vain < changes.size(); ++next) {
      stop_if_interrupted();
      if (Clock::now() >= last_try) throw OutOfTime{};
      const Change& change = changes[next % changes.size()];
      try {
        in_vain = takes_the_lead(change) ? 1 : in_vain + 1;
      } catch (const std::exception& failure) {
        ++in_vain;
        show(fmt::format(
            "{:>23}  {}: it {}{}", "rejected", change.text(),
            dynamic_cast<const Failure*>(&failure) ? "" : "is not translated: ", failure.what()));
      }
    }
  }

  bool takes_the_lead(const Change& change) {
    const std::string& pass = change.pass->name;
    if (!base_.profiled.applied.contains(pass) && !leader_.profiled.applied.contains(pass))
      return false;
    Variant variant{change.applied_to(leader_.pipeline), leader_.changes, {}};
    variant.profiled = translated(variant.pipeline, &Options::profile);
    if (!seen_.insert(variant.profiled.text).second) return false;

    const auto is_ahead = [&] { return least_gain * variant.time <= leader_.time; };
    variant.time = program_->time(variant.profiled.text);
    if (is_ahead()) variant.time = typical_time(variant, {variant.time});
    if (!is_ahead()) {
      show(variant.time, change.text());
      return false;
    }
    verify(variant);
    show(variant.time, change.text() + ": leads");
    std::erase_if(variant.changes, [&](const Change& old) {
      return old.pass == change.pass && (change.option.empty() || old.option == change.option);
    });
    variant.changes.push_back(change);
    leader_ = std::move(variant);
    return true;
  }

  void verify(const Variant& variant) {
    const Translation verified = translated(variant.pipeline, &Options::verify);

    const std::set<std::string> kernels = program_->verify(verified.text);
    for (const std::string& kernel : verified_kernels_)
      if (!kernels.contains(kernel))
        throw Failure(fmt::format("does not run the tuned code of '{}'", kernel));
  }

  // The leader is the best of many noisy times, so it must win again on fresh ones. The two take
  // turns to go first, which cancels a drift and halves the builds.
  Finding final_rounds() {
    std::vector<double> gains;
    try {
      while (gains.size() < most_rounds) {
        const bool leader_first = gains.size() % 2 == 1;
        const Seconds first = program_->time((leader_first ? leader_ : base_).profiled.text);
        const Seconds second = program_->time((leader_first ? base_ : leader_).profiled.text);
        gains.push_back(leader_first ? second / first : first / second);
        show(fmt::format("{:22.2f}x  the leader against the base, round {}", gains.back(),
                         gains.size()));
      }
    } catch (const OutOfTime&) {
      if (gains.size() < fewest_rounds)
        return {base_.pipeline, "no change, as the budget ended before the leader was confirmed"};
    } catch (const Failure& failure) {
      return {base_.pipeline, fmt::format("no change, as a repeated run {}", failure.what())};
    }
    const auto losses = std::ranges::count_if(gains, [](double gain) { return gain <= 1; });
    if (median(gains) < least_gain || losses > (gains.size() == most_rounds ? 1 : 0))
      return {base_.pipeline, "no change, as the leader's gain did not repeat"};
    std::vector<std::string> texts;
    texts.reserve(leader_.changes.size());
    for (const Change& change : leader_.changes) texts.push_back(change.text());
    return {leader_.pipeline,
            fmt::format("{:.2f}x as fast: {}", median(gains), fmt::join(texts, "; "))};
  }

  const Input* input_;
  Options options_;
  Program* program_;
  Time start_;
  Time end_;
  Variant base_;
  Variant leader_;
  std::set<std::string> seen_;  // The code of each variant so far.

  std::set<std::string> verified_kernels_;
};

}  // namespace

Finding search(const Input& input, const Options& options, Program& program) {
  return Search(input, options, program).run();
}

}  // namespace stencilcc::cli::tuning
