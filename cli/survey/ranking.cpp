#include "cli/survey/ranking.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace stencilcc::cli::survey {
namespace {

using Place = std::pair<std::string, int>;

// The call graph. A function in a header, or a template, is there once.
class Project {
 public:
  explicit Project(const std::vector<Findings>& all) {
    for (const Findings& findings : all) {
      for (const frontend::Routine& routine : findings.routines) {
        const auto [entry, is_new] =
            nodes_.try_emplace({routine.file, routine.line}, Node{routine});
        by_id_[routine.id].insert(&entry->second);
        for (const std::string& base : routine.overridden) by_id_[base].insert(&entry->second);
      }
      for (const Verdict& verdict : findings.verdicts) {
        const auto found = nodes_.find({verdict.file, verdict.line});
        if (found == nodes_.end()) continue;
        Node& node = found->second;
        node.has_site = verdict.has_site && (node.has_site || !node.verdict);
        if (!node.verdict || verdict.has_site) node.verdict = &verdict;
      }
      for (const auto& [object, user] : findings.flows) {
        users_[object].insert(user);
        sources_[user].insert(object);
      }
    }
    count_calls();
  }

  std::vector<Entry> entries() {
    std::vector<Entry> result;
    double total = 0;
    for (auto& [place, node] : nodes_)
      if (node.routine.has_nest) total += result.emplace_back(entry_of(node)).share;
    for (Entry& entry : result) {
      entry.share /= std::max(total, 1e-300);
      for (Loss& loss : entry.losses) loss.share /= std::max(total, 1e-300);
    }
    std::ranges::stable_sort(result, std::greater(), &Entry::share);
    return result;
  }

 private:
  struct Node {
    frontend::Routine routine;
    const Verdict* verdict = nullptr;
    bool has_site = false;  // In each source that has it.
    bool is_seen = false;
    double calls = 0;            // In a whole run.
    std::optional<double> cost;  // Of one call, without those of other functions' nests.
  };
  struct ByPlace {
    bool operator()(const Node* a, const Node* b) const {
      return std::tie(a->routine.file, a->routine.line) <
             std::tie(b->routine.file, b->routine.line);
    }
  };

  void order_from(Node& node, std::vector<Node*>& callees_first) {
    if (std::exchange(node.is_seen, true)) return;
    for (const frontend::LineWork& work : node.routine.work)
      for (Node* callee : by_id_[work.callee]) order_from(*callee, callees_first);
    callees_first.push_back(&node);
  }

  // A recursive call adds nothing. In a program, a function that nothing calls hardly runs.
  void count_calls() {
    std::vector<Node*> order;
    const bool is_program = !by_id_["main"].empty();
    for (Node* start : by_id_["main"]) order_from(*start, order);
    for (auto& [place, node] : nodes_) order_from(node, order);
    std::set<const Node*> done;
    for (Node* node : llvm::reverse(order)) {
      if (node->calls == 0) node->calls = is_program && node->routine.name != "main" ? 1e-6 : 1;
      done.insert(node);
      for (const frontend::LineWork& work : node->routine.work)
        for (Node* callee : by_id_[work.callee])
          if (!done.contains(callee))
            callee->calls +=
                node->calls * work.amount / static_cast<double>(by_id_[work.callee].size());
    }
  }

  double cost_of(const frontend::LineWork& work) {
    if (work.callee.empty()) return work.amount;
    double each = 0;
    for (Node* callee : by_id_[work.callee]) {
      if (!callee->cost) {
        callee->cost = 0;
        double all = 1;
        for (const frontend::LineWork& inner : callee->routine.work) all += cost_of(inner);
        callee->cost = callee->routine.has_nest ? 0 : all;
      }
      each = std::max(each, *callee->cost);
    }
    return work.amount * each;
  }

  // Of those that hold the line, the most telling, and then the innermost.
  static const Passage* passage_at(const Node& node, int line) {
    const Passage* best = nullptr;
    if (!node.verdict) return best;
    for (const Passage& passage : node.verdict->passages)
      if (passage.first <= line && line <= passage.last &&
          (!best || std::pair(passage.is, -passage.first) < std::pair(best->is, -best->first)))
        best = &passage;
    return best;
  }

  // Whether nothing but `user` is seen to use the object, or what callers give for it.
  bool is_only_for(const std::string& object, const std::string& user, int depth = 0) {
    constexpr int deepest_call = 8;
    if (object.empty() || depth > deepest_call ||
        llvm::any_of(users_[object], [&](const std::string& other) { return other != user; }))
      return false;
    const std::set<std::string>& given = sources_[object];
    return object.find('#') == std::string::npos ||
           (!given.empty() && llvm::all_of(given, [&](const std::string& source) {
             return is_only_for(source, object, depth + 1);
           }));
  }

  Entry entry_of(const Node& node) {
    Entry entry{node.routine};
    double all = 0;
    double after = 0;
    std::map<const Passage*, double> lost;
    for (const frontend::LineWork& work : node.routine.work) {
      const double cost = cost_of(work);
      const Passage* passage = passage_at(node, work.line);
      all += cost;
      after += cost / (passage ? passage->gain : 1);
      if (passage)
        (passage->is == Passage::Is::Translated ? entry.translated : lost[passage]) += cost;
    }
    entry.share = all * node.calls;
    entry.translated /= std::max(all, 1.0);
    entry.gain = std::max(all, 1.0) / std::max(after, 1.0);
    // Each loop of a nest has the same obstacle.
    std::map<std::pair<int, std::string>, Loss> losses;
    for (const auto& [passage, cost] : lost)
      losses.try_emplace({passage->line, passage->text}, Loss{*passage}).first->second.share +=
          cost * node.calls;
    // Such as the header of a loop whose body is translated.
    const auto matters = [&](const Loss& loss) { return 100 * loss.share >= entry.share; };
    llvm::copy_if(llvm::make_second_range(losses), std::back_inserter(entry.losses), matters);
    std::ranges::stable_sort(entry.losses, std::greater(), &Loss::share);

    for (const ir::WorkArray& array :
         node.verdict ? node.verdict->work_arrays : std::vector<ir::WorkArray>())
      if (auto& names = array.is_proved ? entry.proved : entry.suggested;
          (array.is_proved || is_only_for(array.object, node.routine.id)) &&
          !llvm::is_contained(names, array.name))
        names.push_back(array.name);
    entry.can_be_listed = llvm::all_of(llvm::make_second_range(nodes_), [&](const Node& other) {
      return other.has_site ||
             !llvm::StringRef("::" + other.routine.name).ends_with("::" + node.routine.name);
    });
    return entry;
  }

  std::map<Place, Node> nodes_;
  std::map<std::string, std::set<Node*, ByPlace>> by_id_;
  std::map<std::string, std::set<std::string>> users_;
  std::map<std::string, std::set<std::string>> sources_;
};

}  // namespace

std::vector<Entry> rank(const std::vector<Findings>& all) { return Project(all).entries(); }

}  // namespace stencilcc::cli::survey
