#include "cli/ir_input.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <sstream>

#include <iostream>
#include "cli/files.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "ir/analysis/extents.h"
#include "ir/analysis/index_tables.h"
#include "ir/calls.h"
#include "ir/text/annotate.h"
#include "ir/text/format_1.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "ir/text/syntax.h"
#include "ir/verify.h"
#include "passes/boundary/steps.h"

namespace stencilcc::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view source_word = "stencil_source";

std::string mark_of(const std::string& text) {
  return fmt::format("{:016x}", llvm::xxh3_64bits(text));
}

// As the text's reader will look for it: from the text's own folder.
std::string path_to_source(const Options& options) {
  const fs::path folder = fs::path(options.output).parent_path();
  if (folder.empty() || fs::path(options.file).is_absolute()) return options.file;
  return fs::proximate(options.file, folder);
}

ir::Region region_in(const std::string& text, int line, const std::string& file) {
  try {
    ir::Region region = ir::parse(std::string(line - 1, '\n') + text);
    ir::verify(region);
    return region;
  } catch (ir::InputError& error) {
    error.file = file;
    throw;
  } catch (const std::logic_error& error) {
    throw ir::InputError(
        {line, 1},
        fmt::format("this region, whose lines are those after its @ marks, has a {}", error.what()),
        file);
  }
}

// The entry checks are made from the extents, so these must follow an edit of the subscripts.
void cover_accesses(ir::Region& region, const std::string& file) {
  ir::Model model(region);
  std::map<ir::SymbolId, std::vector<ir::Access>> all;
  // A library node's body does not say which elements it touches, and its extents are kept.
  const auto is_call = [](const ir::Enclosing* level) {
    return level->condition && (*level->condition)->intrinsic == ir::Intrinsic::GoesOn;
  };
  for (ir::Access& access : ir::accesses(region, region.body, nullptr))
    if (!access.index.empty() && std::ranges::none_of(ir::levels(access.scope), is_call))
      all[access.symbol].push_back(std::move(access));
  // The assumptions about these only ever spoke of their known boxes.
  std::set<ir::SymbolId> open;
  for (const auto& [id, boxes] : region.extents)
    if (!ir::is_bounded(region, id)) open.insert(id);
  const auto cover = [&](ir::SymbolId id, const std::vector<ir::Box>& touched) {
    std::vector<ir::Box>& boxes = region.extents[id];
    for (const ir::Box& box : touched)
      if (std::ranges::none_of(boxes, [&](const ir::Box& old) {
            return old.when == box.when && old.ranges == box.ranges;
          }))
        boxes.push_back(box);
  };
  std::set<ir::SymbolId> tables;
  for (const auto& [id, list] : all)
    cover(id, ir::boxes_through_tables(region, model, list, tables));
  if (!tables.empty() && !ir::keep_from_stores(region, tables))
    for (const auto& [id, list] : all) cover(id, ir::boxes_of(model, list));
  const auto require = [&](bool is_known, ir::SymbolId id) {
    if (!is_known)
      throw ir::InputError({},
                           fmt::format("an 'assume' line needs the extent of {}, which is no "
                                       "longer known; edit the Definition IR",
                                       region[id].name),
                           file);
  };
  for (const auto& [pair, separation] : region.assumptions.separate)
    for (const ir::SymbolId id : {pair.first, pair.second})
      require(ir::is_bounded(region, id) || open.contains(id), id);
  for (const ir::SymbolId id : region.assumptions.rows_fit)
    require(ir::rows_fit(model, region[id], region.extents[id]).has_value(), id);
}

void check_fit(const StageInput& stages, const ir::Region& region, const Options& options) {
  const auto fail = [&](const std::string& cause) { throw ir::InputError({}, cause, stages.file); };
  if (region.stage != stages.regions[0].stage) fail("its regions are at different stages");
  if (region.platform != options.target->platform ||
      region.distribution.has_value() != options.target->distributes)
    fail("it was emitted for another target; give the same --target");
  if (options.emit.value_or(ir::Stage::Oir) < region.stage)
    fail("it is past the stage that --emit asks for");
  if (region.stage != ir::Stage::Oir) return;
  if (options.makes_choices() || options.profile || options.tune || options.view)
    fail("OIR is past all passes; to choose, tune, profile or view, start from an earlier stage");
}

std::string fingerprint_of(const frontend::Source& source) {
  std::string text;
  for (const ir::Site& site : source.sites)
    for (const ir::Instance& instance : site.instances) text += ir::print(instance.region);
  return mark_of(text);
}

void check_source(const StageInput& stages, const frontend::Source& source) {
  const auto [of_regions, of_text] = llvm::StringRef(stages.source_mark).split('/');
  if (mark_of_source(source).starts_with(of_regions.str() + "/") || of_text == source.text_mark)
    return;
  if (stages.format != 1)
    throw ir::InputError(
        {1, 1},
        fmt::format(
            "'{}' no longer reads as when this was emitted; give the same flags, or emit it again",
            stages.source),
        stages.file);
  std::cerr << message(
      stages.file, {1, 1}, "warning",
      fmt::format("format 1 cannot show whether '{}' has changed since this was emitted; "
                  "pass it through --emit to bring it up to date",
                  stages.source));
}

// Format 1 has neither the layouts of structs nor the last statements that lowering adds.
void complete(ir::Region& region, const ir::Region& source, const std::string& file) {
  for (ir::Symbol& symbol : region.symbols) {
    if (symbol.path.empty()) continue;
    const auto twin = std::ranges::find_if(source.symbols, [&](const ir::Symbol& other) {
      return other.spelling == symbol.spelling &&
             std::ranges::equal(other.path, symbol.path, {}, &ir::Step::member, &ir::Step::member);
    });
    if (twin == source.symbols.end())
      throw ir::InputError(
          {}, fmt::format("the source has no array '{}' with those members", symbol.name), file);
    symbol.path = twin->path;
  }
  if (region.stage == ir::Stage::Oir) passes::finish_statements(region);
}

}  // namespace

std::string mark_of_source(const frontend::Source& source) {
  std::string text;
  for (const ir::Site& site : source.sites)
    for (const ir::Instance& instance : site.instances) text += ir::print(instance.source());
  return mark_of(text) + "/" + source.text_mark;
}

std::string stage_text(const frontend::Source& lowered, const std::string& mark,
                       const Options& options) {
  std::ostringstream text;
  // What has been edited stays so.
  const bool is_edited = options.stages && options.stages->is_edited;
  text << source_word << ' ' << std::quoted(path_to_source(options)) << ' ' << mark << ' '
       << (is_edited ? "edited" : fingerprint_of(lowered)) << '\n';
  for (const ir::Site& site : lowered.sites) {
    for (const ir::Instance& instance : site.instances) {
      text << '\n';
      if (!instance.condition.empty()) text << "# where " << instance.condition << '\n';
      text << ir::print(instance.region, ir::loop_orders(instance.region));
    }
  }
  return text.str();
}

std::optional<StageInput> read_stage_text(const std::string& file) {
  std::error_code unreadable;
  std::string text = fs::is_regular_file(file, unreadable) ? contents_of(file) : "";
  std::erase(text, '\r');
  llvm::StringRef rest = text;
  rest.consume_front("\xEF\xBB\xBF");
  int line = 1;
  for (; !rest.empty() && (rest[0] == '#' || rest[0] == '\n'); ++line)
    rest = rest.split('\n').second;
  const std::string region_start = fmt::format("{} ", ir::text::format_name);
  if (rest.starts_with(region_start))
    throw ir::InputError({1, 1}, "the line 'stencil_source ...' that --emit wrote is missing",
                         file);
  if (!rest.consume_front(fmt::format("{} \"", source_word))) return std::nullopt;

  StageInput result{file};
  std::string own_mark;
  std::istringstream heading('"' + rest.split('\n').first.str());
  if (!(heading >> std::quoted(result.source) >> result.source_mark >> own_mark))
    throw ir::InputError({1, 1}, "expected the source's name and two fingerprints", file);
  // Text that went to standard output names the source from the working folder.
  if (const fs::path beside = fs::path(file).parent_path() / result.source;
      fs::exists(beside, unreadable))
    result.source = beside.string();
  if (!fs::exists(result.source, unreadable))
    throw ir::InputError({line, 1}, fmt::format("its source, '{}', is not there", result.source),
                         file);

  std::vector<std::pair<int, std::string>> parts = {{line + 1, ""}};
  bool has_region = false;
  for (const llvm::StringRef each : llvm::split(rest.split('\n').second, '\n')) {
    ++line;
    if (each.ltrim().starts_with(region_start) && std::exchange(has_region, true))
      parts.emplace_back(line, "");
    parts.back().second += each.str() + '\n';
  }
  std::string printed;
  for (const auto& [first_line, part] : parts)
    printed += ir::print(result.regions.emplace_back(region_in(part, first_line, file)));
  result.format = ir::text::version_of(parts[0].second);
  result.is_edited = mark_of(printed) != own_mark;
  return result;
}

std::vector<ir::Location> old_borders(const StageInput& stages) {
  std::vector<ir::Location> borders;
  if (stages.format == 1)
    for (const ir::Region& region : stages.regions) borders.push_back(region.location);
  return borders;
}

void put_in_place(const StageInput& stages, frontend::Source& source, const Options& options) {
  check_source(stages, source);
  std::vector<ir::Instance*> places;
  for (ir::Site& site : source.sites)
    for (ir::Instance& instance : site.instances) places.push_back(&instance);
  const auto kernel = [](const ir::Instance* instance) { return instance->region.kernel; };
  if (!std::ranges::equal(places, stages.regions, {}, kernel, &ir::Region::kernel))
    throw ir::InputError({}, "it must hold each of the source's regions, in order", stages.file);
  for (const auto& [place, region] : llvm::zip(places, stages.regions)) {
    check_fit(stages, region, options);
    place->replaced = std::exchange(place->region, region);
    if (stages.format == 1) complete(place->region, *place->replaced, stages.file);
    if (stages.is_edited && region.stage == ir::Stage::Gtir)
      cover_accesses(place->region, stages.file);
  }
}

}  // namespace stencilcc::cli
