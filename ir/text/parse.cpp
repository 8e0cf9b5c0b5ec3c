#include "ir/text/parse.h"

#include <fmt/format.h>

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "ir/text/format_1.h"
#include "ir/text/lexer.h"
#include "ir/text/parse_expr.h"
#include "ir/text/parse_knowledge.h"
#include "ir/text/ranks.h"
#include "ir/text/scope.h"
#include "ir/text/syntax.h"

namespace stencilcc::ir {
namespace text {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(text), exprs_(tokens_, scope_, region_) {}

  Region run() {
    heading();
    declarations();
    while (tokens_.accept("scan")) {
      Transfer& transfer = region_.transfers[exprs_.symbol()];
      tokens_.expect("{");
      transfer.scan = statements();
      skip_separators();
    }
    tokens_.expect("body");
    tokens_.expect("{");
    region_.body = statements();
    skip_separators();
    tokens_.expect(TokenKind::End, "the end of the text");
    return std::move(region_);
  }

 private:
  void skip_separators() {
    while (tokens_.peek().kind == TokenKind::Separator) tokens_.next();
  }

  void end_line() {
    tokens_.expect(TokenKind::Separator, "the end of the line");
    skip_separators();
  }

  void skip_line() {
    while (tokens_.peek().kind != TokenKind::Separator && tokens_.peek().kind != TokenKind::End)
      tokens_.next();
  }

  const Token& name() { return tokens_.expect(TokenKind::Name, "a name"); }

  Location location() { return parse_location(tokens_); }

  void heading() {
    skip_separators();
    tokens_.expect(format_name);
    const Token& version = tokens_.peek();
    if (const int number = tokens_.count(); number < 1 || number > format_version)
      fail(version,
           fmt::format("IR version {} is not supported; this stencilcc reads versions 1 to {}",
                       version.text, format_version));
    end_line();
    region_.stage = tokens_.expect_word<Stage>(stage_words);
    region_.kernel = tokens_.peek().kind == TokenKind::String ? tokens_.string() : name().text;
    region_.location = location();
    end_line();
  }

  // A stride may read a symbol that is declared after its field. So a first pass learns every name
  // and its type, and a second reads whatever holds expressions.
  void declarations() {
    struct Postponed {
      std::size_t position;
      std::optional<SymbolId> symbol;
    };
    std::vector<Postponed> postponed;
    while (!tokens_.peek().is("body") && !tokens_.peek().is("scan")) {
      if (tokens_.accept("type")) {
        type_declaration();
      } else if (tokens_.accept("constant")) {
        constant_declaration();
      } else if (const auto role = tokens_.accept_word<Role>(role_words)) {
        for (const SymbolId id : symbols(*role)) postponed.push_back({tokens_.position(), id});
        skip_line();
      } else {
        postponed.push_back({tokens_.position(), std::nullopt});
        skip_line();
        if (tokens_.peek().kind == TokenKind::End) break;
      }
      end_line();
    }
    const std::size_t body = tokens_.position();
    for (const auto& [position, symbol] : postponed) {
      tokens_.seek(position);
      if (symbol) {
        description(region_[*symbol]);
        if (tokens_.accept("=")) region_[*symbol].definition = exprs_.expression();
      } else if (!ranks_.declaration(region_)) {
        parse_knowledge(tokens_, exprs_, region_);
      }
      end_line();
    }
    tokens_.seek(body);
  }

  std::string spelling(const Token& declared) {
    return tokens_.accept("spelling") ? tokens_.string() : declared.base();
  }

  void type_declaration() {
    const Token& declared = name();
    tokens_.expect(":");
    scope_.declare_type(
        declared, {tokens_.expect_word<Kind>(kind_words), tokens_.count(), spelling(declared)});
  }

  void constant_declaration() {
    const Token& declared = name();
    tokens_.expect(":");
    Node node{.op = Op::Constant, .type = exprs_.type(), .text = spelling(declared)};
    if (tokens_.accept("=")) node.value = tokens_.integer();
    scope_.declare(declared, Expr(std::move(node)));
  }

  std::vector<SymbolId> symbols(Role role) {
    std::vector<SymbolId> ids;
    do {
      const Token& declared = name();
      ids.push_back(region_.add({.name = declared.base(), .role = role}));
      scope_.declare(declared, ids.back());
    } while (tokens_.accept(","));
    tokens_.expect(":");
    const Type type = exprs_.type();
    for (const SymbolId id : ids) region_[id].type = type;
    return ids;
  }

  void strides(Symbol& symbol) {
    const Token& start = tokens_.peek();
    std::vector<std::optional<Expr>> values;
    tokens_.expect("(");
    tokens_.list(")", [&] { values.push_back(exprs_.optional()); });
    if (values.size() != symbol.axes.size()) fail(start, "expected a stride for each axis");
    for (std::size_t n = 0; n < values.size(); ++n) symbol.axes[n].stride = values[n];
  }

  void entries(Symbol& symbol) {
    tokens_.expect("(");
    tokens_.list(")", [&] { symbol.entries.push_back(tokens_.integer()); });
  }

  // What follows a symbol's type, with its attributes in any order.
  void description(Symbol& symbol) {
    if (tokens_.accept("[")) tokens_.list("]", [&] { symbol.axes.push_back({exprs_.optional()}); });
    symbol.sharing = implied_sharing(symbol);
    symbol.spelling = implied_spelling(symbol);
    std::optional<std::string> address;
    while (tokens_.peek().kind == TokenKind::Name) {
      const Token& attribute = tokens_.next();
      if (attribute.is("strides"))
        strides(symbol);
      else if (attribute.is("nested"))
        symbol.nested = true;
      else if (attribute.is("via"))
        symbol.path.push_back({tokens_.expect_word<Holder>(holder_words), tokens_.string()});
      else if (attribute.is("bytes") && !symbol.path.empty())
        layout(symbol.path.back());
      else if (attribute.is("item"))
        symbol.item = tokens_.string();
      else if (attribute.is("size"))
        symbol.size = exprs_.parenthesised();
      else if (attribute.is("index"))
        symbol.index_type = exprs_.type();
      else if (attribute.is("view_of"))
        symbol.view_of = exprs_.symbol();
      else if (attribute.is("alias_of"))
        symbol.alias_of = exprs_.symbol();
      else if (attribute.is("storage"))
        symbol.storage = tokens_.expect_word<Storage>(storage_words);
      else if (attribute.is("from"))
        symbol.storage_kind = name().text;
      else if (attribute.is("sharing"))
        symbol.sharing = tokens_.expect_word<Sharing>(sharing_words);
      else if (attribute.is("spelling"))
        symbol.spelling = tokens_.string();
      else if (attribute.is("address"))
        address = tokens_.string();
      else if (attribute.is("through"))
        symbol.through.push_back(tokens_.string());
      else if (attribute.is("scratch"))
        symbol.live_out = false;
      else if (attribute.is("reentered"))
        symbol.is_reentered = true;
      else if (attribute.is("may_change"))
        symbol.may_change = true;
      else if (attribute.is("private"))
        symbol.is_private = true;
      else if (attribute.is("entries"))
        entries(symbol);
      else
        fail(attribute, fmt::format("unknown attribute '{}'", attribute.text));
    }
    symbol.address = address.value_or(implied_address(symbol));
  }

  // Up to and including the closing brace.
  Block statements() {
    const Tokens::Nesting nesting(tokens_);
    const std::size_t depth = scope_.depth();
    Block block;
    for (skip_separators(); !tokens_.accept("}"); skip_separators()) {
      block.push_back(statement());
      if (!tokens_.peek().is("}")) end_line();
    }
    scope_.leave_to(depth);
    return block;
  }

  Stmt statement() {
    Stmt stmt;
    std::vector<std::string> comment;
    for (; tokens_.peek().kind == TokenKind::Comment; skip_separators())
      comment.push_back(tokens_.next().text);
    stmt.comment = fmt::format("{}", fmt::join(comment, "\n"));

    if (tokens_.accept("if")) {
      stmt.node = branch(stmt.location);
    } else if (tokens_.peek(1).kind != TokenKind::Punctuation && tokens_.accept("call")) {
      const bool is_library =
          tokens_.peek(1).kind != TokenKind::Punctuation && tokens_.accept("library");
      stmt.node = Call{exprs_.expression(), body(stmt.location), is_library};
    } else if (tokens_.accept("for")) {
      stmt.node = loop(stmt.location);
    } else if (tokens_.accept("while")) {
      stmt.node = While{condition(), body(stmt.location)};
    } else if ((tokens_.peek(1).is("{") || tokens_.peek(1).is("worthwhile")) &&
               tokens_.accept("team")) {
      Team team;
      if (tokens_.accept("worthwhile")) team.worthwhile = exprs_.parenthesised();
      team.body = body(stmt.location);
      stmt.node = std::move(team);
    } else if (tokens_.peek(1).is("{") && tokens_.accept("leader")) {
      stmt.node = Leader{body(stmt.location)};
    } else if (tokens_.peek(1).is("block") && tokens_.accept("launch")) {
      stmt.node = launch(stmt.location);
    } else if (tokens_.peek(1).is("over") && tokens_.accept("computation")) {
      stmt.node = computation(stmt.location);
    } else if (tokens_.peek(1).kind == TokenKind::Name && tokens_.accept("sweep")) {
      stmt.node = sweep(stmt.location);
    } else if (tokens_.peek(1).is("{") && tokens_.accept("exchange")) {
      tokens_.expect("{");
      stmt.location = location();
      stmt.node = ranks_.exchange();
    } else if (tokens_.peek(1).is("{") && tokens_.accept("preview")) {
      tokens_.expect("{");
      stmt.location = location();
      stmt.node = ranks_.preview();
    } else {
      if (!ranks_.statement(stmt)) simple_statement(stmt);
      stmt.location = location();
    }
    return stmt;
  }

  // These words are not reserved, as what follows them cannot follow the target of an assignment.
  void simple_statement(Stmt& stmt) {
    if (tokens_.peek(1).kind == TokenKind::Name && tokens_.accept("var")) {
      stmt.node = declaration();
    } else if (tokens_.peek(1).is("(") && tokens_.accept("assert")) {
      stmt.node = Assert{convert(exprs_.parenthesised(), bool_type()), exit()};
    } else if (tokens_.peek(1).is("(") && tokens_.accept("barrier")) {
      tokens_.expect("(");
      tokens_.expect(")");
      stmt.node = Barrier{};
    } else if (tokens_.peek(1).is("(") && tokens_.accept("swap")) {
      tokens_.expect("(");
      const SymbolId first = exprs_.symbol();
      tokens_.expect(",");
      stmt.node = Swap{first, exprs_.symbol()};
      tokens_.expect(")");
    } else {
      const Token& start = tokens_.peek();
      if (start.kind != TokenKind::Name) tokens_.expected("a statement");
      const Expr target = exprs_.expression();
      if (target->op != Op::Read) fail(start, "only a scalar or an element can be assigned");
      tokens_.expect("=");
      stmt.node = Assign{target, convert(exprs_.expression(), target->type)};
    }
  }

  std::optional<Exit> exit() {
    if (!tokens_.accept("else")) return std::nullopt;
    Exit result;
    if (tokens_.accept("exit"))
      result.status = static_cast<int>(tokens_.integer());
    else
      tokens_.expect("abort");
    result.output = tokens_.string();
    result.error = tokens_.string();
    return result;
  }

  Expr condition() { return convert(exprs_.expression(), bool_type()); }

  Block body(Location& where) {
    tokens_.expect("{");
    where = location();
    return statements();
  }

  void layout(Step& step) {
    tokens_.expect("(");
    step.bytes = tokens_.integer();
    tokens_.expect(",");
    step.offset = tokens_.integer();
    tokens_.expect(",");
    step.length_unit = tokens_.integer();
    tokens_.expect(")");
  }

  If branch(Location& where) {
    If result{condition(), body(where), {}};
    if (tokens_.accept("else")) {
      tokens_.expect("{");
      result.else_body = statements();
    }
    return result;
  }

  Launch launch(Location& where) {
    Launch result;
    tokens_.expect("block");
    for (std::size_t axis = 0; axis < result.block.size(); ++axis) {
      tokens_.expect(axis == 0 ? "(" : ",");
      result.block.at(axis) = tokens_.count();
    }
    for (const char* token : {")", "counts", "("}) tokens_.expect(token);
    tokens_.list(")", [&] { result.counts.push_back(exprs_.expression()); });
    result.body = body(where);
    if (tokens_.accept("after")) {
      tokens_.expect("{");
      result.after = statements();
    }
    return result;
  }

  Computation computation(Location& where) {
    Computation result;
    tokens_.expect("over");
    for (Range& range : result.domain) {
      tokens_.expect(&range == result.domain.data() ? "(" : ",");
      range.first = exprs_.expression();
      tokens_.expect("..");
      range.last = exprs_.expression();
    }
    tokens_.expect(")");
    result.body = body(where);
    return result;
  }

  MultiStage sweep(Location& where) {
    MultiStage result{tokens_.expect_word<Execution>(execution_words)};
    while (const auto kind = tokens_.accept_word<CacheKind>(cache_words)) {
      tokens_.expect("(");
      result.caches.push_back(
          {exprs_.symbol(), *kind, tokens_.accept("fill"), tokens_.accept("flush")});
      tokens_.expect(")");
    }
    result.body = body(where);
    return result;
  }

  // The symbol from the declarations that a `for` or a `var` means. A plain name means a new symbol
  // if that one has another role or has been used up.
  std::optional<SymbolId> claim(const Token& binder, Role role) {
    if (is_reserved(binder.text)) fail(binder, fmt::format("'{}' is reserved", binder.text));
    const bool numbered = binder.text != binder.base();
    const auto* id = std::get_if<SymbolId>(scope_.declared(binder));
    if (id == nullptr && !numbered) return std::nullopt;
    const SymbolId meant = numbered ? scope_.symbol(binder) : *id;
    const bool unclaimed = region_[meant].role == role && claimed_.insert(meant).second;
    return unclaimed || numbered ? std::optional(meant) : std::nullopt;
  }

  Declare declaration() {
    const Token& binder = name();
    std::optional<SymbolId> id;
    if (tokens_.accept(":")) {
      id = region_.add({.name = binder.base(), .type = exprs_.type()});
      description(region_[*id]);
    } else {
      id = claim(binder, Role::Local);
    }
    std::optional<Expr> value;
    if (tokens_.accept("=")) value = exprs_.expression();
    if (!id && !value) fail(binder, fmt::format("'{}' needs a type or a value", binder.text));
    if (!id) id = region_.add({.name = binder.base(), .type = (*value)->type});
    if (value) value = convert(*value, region_[*id].type);
    scope_.enter(binder, *id);
    return {*id, value};
  }

  void iteration_space(Loop& loop) {
    tokens_.expect("in");
    loop.first = exprs_.expression();
    const Token& direction = tokens_.peek();
    const bool backward = tokens_.accept("down_to");
    if (!backward && !tokens_.accept("..<")) tokens_.expected("'..<' or 'down_to'");
    loop.bound = exprs_.expression();
    loop.step = tokens_.accept("step") ? exprs_.expression() : integer(backward ? -1 : 1);
    if (backward != (constant_value(loop.step).value_or(1) < 0))
      fail(direction, "a loop has 'down_to' if its step is negative, and '..<' if not");
  }

  void loop_attributes(Loop& loop) {
    while (!tokens_.accept("{")) {
      if (tokens_.accept("promised")) {
        loop.promised = true;
      } else if (tokens_.accept("omp_simd")) {
        loop.directive = Directive::Simd;
      } else if (tokens_.accept("omp_for")) {
        loop.directive = Directive::For;
      } else if (tokens_.accept("in_lanes")) {
        loop.schedule.in_lanes = true;
      } else if (tokens_.accept("chunk")) {
        loop.schedule.chunk = exprs_.parenthesised();
      } else if (tokens_.accept("threads")) {
        loop.schedule.threads = true;
      } else if (tokens_.accept("collapse")) {
        tokens_.expect("(");
        loop.schedule.collapse = tokens_.count();
        tokens_.expect(")");
      } else if (tokens_.accept("worthwhile")) {
        loop.schedule.worthwhile = exprs_.parenthesised();
      } else if (tokens_.accept("simd")) {
        loop.schedule.simd = true;
      } else if (tokens_.accept("strided")) {
        loop.schedule.strided = true;
      } else if (tokens_.accept("block_lanes")) {
        tokens_.expect("(");
        loop.schedule.block_lanes = tokens_.count();
        tokens_.expect(")");
      } else if (tokens_.accept("by_lines")) {
        tokens_.expect("(");
        loop.schedule.line_lanes = tokens_.count();
        tokens_.expect(",");
        tokens_.list(")", [&] { loop.schedule.line_clauses.push_back(exprs_.expression()); });
      } else if (tokens_.accept("lanes")) {
        tokens_.expect("(");
        loop.schedule.lanes = tokens_.count();
        tokens_.expect(")");
      } else if (tokens_.accept("wish")) {
        wish(region_[loop.counter].wish);
      } else if (tokens_.accept("schedule")) {
        tokens_.expect("(");
        loop.schedule.kind = name().text;
        tokens_.expect(")");
      } else if (tokens_.accept("prefetch")) {
        tokens_.expect("(");
        tokens_.list(")", [&] { loop.schedule.prefetch.push_back(exprs_.expression()); });
      } else if (tokens_.accept("line_copy")) {
        loop.schedule.line_copy = exprs_.parenthesised();
      } else if (tokens_.accept("spread")) {
        tokens_.expect("(");
        loop.schedule.spread = tokens_.expect_word<GpuMapping>(spread_words);
        loop.schedule.axis = tokens_.expect_word<int>(axis_words);
        tokens_.expect(")");
      } else {
        tokens_.expected("a schedule or '{'");
      }
    }
  }

  void wish(ScheduleRequest& wish) {
    if (tokens_.accept("simd")) {
      wish.simd = true;
      if (!tokens_.accept("(")) return;
      wish.lanes = tokens_.count();
    } else if (tokens_.accept("schedule")) {
      tokens_.expect("(");
      wish.kind = name().text;
    } else {
      wish.run = tokens_.expect_word<ScheduleRequest::For>(wish_words);
      if (wish.run != ScheduleRequest::For::Grid && wish.run != ScheduleRequest::For::Blocks)
        return;
      tokens_.expect("(");
      wish.block_threads = tokens_.count();
      if (wish.run == ScheduleRequest::For::Blocks) {
        tokens_.expect(",");
        wish.most_blocks = tokens_.count();
      }
    }
    tokens_.expect(")");
  }

  void history(Loop& loop) {
    for (skip_separators();; skip_separators()) {
      if (tokens_.peek(1).is("@") && tokens_.accept("merged"))
        loop.merged.push_back(location());
      else if (tokens_.peek(1).kind == TokenKind::String && tokens_.accept("note"))
        loop.notes.push_back(tokens_.string());
      else if (tokens_.peek(1).kind == TokenKind::String && tokens_.accept("use"))
        loop.hints.push_back({tokens_.string(), location()});
      else if (tokens_.peek(1).kind == TokenKind::String && tokens_.accept("regroup"))
        loop.sums.push_back(tokens_.string());
      else
        return;
    }
  }

  Loop loop(Location& where) {
    const Token& binder = name();
    const auto listed = claim(binder, Role::Counter);
    Loop result{.counter =
                    listed ? *listed : region_.add({.name = binder.base(), .role = Role::Counter})};
    iteration_space(result);
    const std::size_t depth = scope_.depth();
    scope_.enter(binder, result.counter);
    loop_attributes(result);
    where = location();
    history(result);
    result.body = statements();
    scope_.leave_to(depth);
    return result;
  }

  Tokens tokens_;
  Scope scope_;
  Region region_;
  ExprParser exprs_;
  RanksParser ranks_{tokens_, exprs_};
  std::set<SymbolId> claimed_;
};

}  // namespace
}  // namespace text

Region parse(std::string_view text) {
  if (text::version_of(text) != 1) return text::Parser(text).run();
  Region region = text::Parser(text::without_old_lines(text)).run();
  text::migrate_calls(region);
  text::migrate_time_blocks(region);
  return region;
}

}  // namespace stencilcc::ir
