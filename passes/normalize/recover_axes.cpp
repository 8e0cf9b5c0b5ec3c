// Finds the axes of flat fields from the strides in their subscripts.
//
//   in[(k * nj + j) * ni + i - ni]    =>    in[k, j - 1, i]   with strides nj * ni, ni, 1
//
// The new subscripts always give the old offset. That different ones are different elements is an
// assumption, checked on entry if a transformation needs it. Accesses that disagree about the
// strides go through different views of the field.

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "ir/analysis/extents.h"
#include "ir/path.h"
#include "ir/walk.h"
#include "passes/normalize/steps.h"

namespace stencilcc::passes {
using namespace ir;
namespace {

// Strides, outermost first, without the last one, which is 1.
using Shape = std::vector<Polynomial>;

// Without a common factor, and with a positive leading term.
Polynomial primitive(const Polynomial& polynomial) {
  const auto lead = std::ranges::max_element(polynomial.terms(), {}, [](const auto& term) {
    return std::pair(term.first.size(), term.second > 0);
  });
  return polynomial.divide(polynomial.content() * (lead->second < 0 ? -1 : 1)).first;
}

struct FlatSubscript {
  Polynomial offset;
  Scope scope;
  std::vector<Expr> written;  // With those that a path adds before and after the offset.
  std::map<Polynomial::Monomial, Polynomial> slopes;  // Of each part that varies.
  Polynomial fixed;
  Shape shape;
};

class Recovery {
 public:
  Recovery(Region& region, Model& model) : region_(&region), model_(&model) {}

  void add(const Access& access) {
    const Expr& offset = access.index[table_axes((*region_)[access.symbol])];
    FlatSubscript& subscript =
        subscripts_.emplace_back(FlatSubscript{Polynomial(offset), access.scope, access.index});
    for (const auto& [monomial, coefficient] : subscript.offset.terms()) {
      Polynomial::Monomial varying;
      Polynomial::Monomial stable;
      for (const Expr& atom : monomial)
        (model_->is_stable(atom) ? stable : varying).push_back(atom);
      Polynomial& sum = varying.empty() ? subscript.fixed : subscript.slopes[varying];
      sum = sum + Polynomial::term(stable, coefficient);
    }
    wide_ = wide_ || offset->type != int_type();
  }

  // The new accesses, in the order of add().
  std::vector<Expr> solve(SymbolId field) {
    find_shapes();
    std::vector<std::size_t> order(subscripts_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t n) { return subscripts_[n].shape.size(); });
    std::vector<Expr> result(subscripts_.size());
    for (const std::size_t n : order) {
      const FlatSubscript& subscript = subscripts_[n];
      auto view =
          std::ranges::find_if(views_, [&](const View& v) { return belongs(subscript, v); });
      if (view == views_.end()) view = views_.insert(view, make_view(field, subscript.shape));
      for (const auto& [part, slope] : subscript.slopes) view->varying.insert(part);
      std::vector<Expr> index;
      for (const Polynomial& position : split(subscript, view->shape))
        index.push_back(position.expr(wide_ ? wide_type() : int_type()));
      result[n] =
          region_->read(view->id, with_row_part((*region_)[field], subscript.written, index));
    }
    return result;
  }

 private:
  struct View {
    SymbolId id;
    Shape shape;
    std::set<Polynomial::Monomial> varying;
  };

  // Slopes that are multiples of one polynomial are steps along one axis, as in a[2 * j * ni].
  void find_shapes() {
    std::map<Polynomial, std::int64_t> factors;
    for (const FlatSubscript& subscript : subscripts_) {
      for (const auto& [part, slope] : subscript.slopes) {
        if (slope.degree() == 0) continue;
        std::int64_t& factor = factors[primitive(slope)];
        factor = std::gcd(std::gcd(factor, slope.content()),
                          subscript.fixed.divide(primitive(slope)).first.content());
      }
    }
    for (FlatSubscript& subscript : subscripts_) {
      // Later counters are further in, which orders strides that say nothing of each other.
      for (const auto& [part, slope] : subscript.slopes) {
        const Polynomial stride =
            slope.degree() == 0 ? slope.content() : primitive(slope) * factors[primitive(slope)];
        if (std::ranges::count(subscript.shape, stride) == 0 &&
            (stride.degree() > 0 || is_constant_stride(subscript, slope.content())))
          subscript.shape.push_back(stride);
      }
      std::ranges::stable_sort(subscript.shape, std::greater(), [](const Polynomial& stride) {
        return std::pair(stride.degree(), stride.as_constant().value_or(0));
      });
      if (const auto stride = stride_of_fixed_row(subscript)) subscript.shape.push_back(*stride);
    }
  }

  // ni in a[(k * nj + 1) * ni + i], where no counter says so, unless i runs through a whole plane.
  std::optional<Polynomial> stride_of_fixed_row(const FlatSubscript& subscript) {
    Polynomial rest = subscript.fixed;
    for (const Polynomial& stride : subscript.shape) rest = rest.divide(stride).second;
    rest = rest - rest.constant_term();
    Polynomial inner;
    for (const auto& [part, slope] : subscript.slopes)
      if (slope.degree() == 0) inner = inner + slope * Polynomial::term(part, 1);
    if (subscript.shape.empty() || rest == 0 || inner == 0) return std::nullopt;
    Polynomial row = primitive(rest);
    const auto [rows, left] = subscript.shape.back().divide(row);
    const auto range =
        left == 0 && rows.degree() > 0 ? model_->range(subscript.scope, inner) : std::nullopt;
    if (!range || Polynomial(range->last).degree() > row.degree()) return std::nullopt;
    return row;
  }

  // 512 in a[j * 512 + i] is a stride. 2 in a[2 * j + i] is one only if i stays below it.
  bool is_constant_stride(const FlatSubscript& subscript, std::int64_t stride) {
    constexpr std::int64_t least_plausible_row = 16;
    Polynomial inner;
    for (const auto& [part, slope] : subscript.slopes)
      if (slope.degree() == 0 && slope.content() < stride)
        inner = inner + slope * Polynomial::term(part, 1);
    const auto range = inner == 0 ? std::nullopt : model_->range(subscript.scope, inner);
    if (!range) return false;
    const auto width = constant_difference(range->last, range->first);
    return width ? *width < stride : stride >= least_plausible_row;
  }

  static std::optional<Polynomial> length(const Shape& shape, std::size_t axis) {
    const auto [quotient, rest] = shape[axis - 1].divide(axis < shape.size() ? shape[axis] : 1);
    return rest == 0 ? std::optional(quotient) : std::nullopt;
  }

  struct Split {
    std::vector<Polynomial> index;
    std::vector<bool> took_fixed_part;
  };

  static Split divided(const FlatSubscript& subscript, const Shape& shape) {
    std::vector<Polynomial> index;
    std::vector<bool> took_fixed_part;
    Polynomial rest = subscript.offset;
    Polynomial fixed = subscript.fixed;
    for (const Polynomial& stride : shape) {
      auto [quotient, remainder] = rest.divide(stride);
      if (stride.degree() == 0) {
        const std::int64_t size = stride.constant_term();
        const std::int64_t left = remainder.constant_term();
        // A short row, such as a point's components, is counted from zero.
        const std::int64_t lead = size < 16 ? 0 : size / 2;
        const std::int64_t rows = (left + lead) / size - ((left + lead) % size < 0 ? 1 : 0);
        quotient = quotient + rows;
        remainder = remainder - rows * size;
      }
      took_fixed_part.push_back(fixed.divide(stride).first != 0 || stride.degree() == 0);
      fixed = fixed.divide(stride).second;
      index.push_back(quotient);
      rest = remainder;
    }
    index.push_back(rest);

    return {index, took_fixed_part};
  }

  // Accesses that are written alike get one form, so this must hold wherever any of them stands.
  bool is_negative(const Polynomial& position, const FlatSubscript& subscript) {
    return std::ranges::all_of(subscripts_, [&](const FlatSubscript& other) {
      return other.offset != subscript.offset ||
             model_->proves_nonnegative(model_->domain(other.scope), Polynomial(-1) - position);
    });
  }

  // Whether another access reaches this index, so that it is no padding.
  bool is_reached(const Polynomial& position, const Shape& shape, std::size_t axis) {
    return std::ranges::any_of(subscripts_, [&](const FlatSubscript& other) {
      if (other.shape != shape) return false;
      const auto [index, took_fixed_part] = divided(other, shape);
      const bool wraps = took_fixed_part[axis - 1] && index[axis].as_constant().value_or(0) < 0;
      const auto range =
          model_->range(other.scope, wraps ? index[axis] + *length(shape, axis) : index[axis]);
      return range && constant_difference(range->last, position.expr(wide_type())) >= 0;
    });
  }

  // The range of the index along an axis, for each access of that shape.
  std::vector<Range> ranges_along(const Shape& shape, std::size_t axis) {
    const auto [known, is_new] = ranges_.try_emplace({shape, axis});
    std::vector<Range>& all = known->second;
    if (!is_new) return all;
    for (const FlatSubscript& other : subscripts_)
      if (const auto range = other.shape == shape
                                 ? model_->range(other.scope, divided(other, shape).index[axis])
                                 : std::nullopt)
        all.push_back(*range);
    return all;
  }

  // For ghost columns such as a[j * (last + 4) + last + g], where no sign can be proved: whether a
  // few columns lie before those that others run through, if all other numbers are small.
  bool is_before_rows(const FlatSubscript& subscript, const Polynomial& position,
                      const Shape& shape, std::size_t axis) {
    const Polynomial row = *length(shape, axis);
    const auto spans_row = [&](const Range& range) {
      return Polynomial(range.last).divide(row).first != 0;
    };
    const auto if_small = [](const Expr& end) {
      return constant_value(rewrite(end, [](const Expr& node) {
        return node->op == Op::Read ? integer(1, node->type) : node;
      }));
    };
    const auto own = row.degree() > 0 ? model_->range(subscript.scope, position) : std::nullopt;
    const Expr row_length = row.expr(wide_type());
    const auto grows_with_row = [&](const Expr& node) {
      return node->op == Op::Read && mentions(row_length, node->symbol) &&
             !mentions(own->first, node->symbol);
    };
    if (!own || any(own->last, grows_with_row) || spans_row(*own) || !if_small(own->last))
      return false;
    std::vector<Range> rows = ranges_along(shape, axis);
    std::erase_if(rows, std::not_fn(spans_row));
    return !rows.empty() && *if_small(own->last) < 0 &&
           std::ranges::all_of(
               rows,
               [&](const Range& range) { return if_small(range.first) > if_small(own->last); });
  }

  std::vector<Polynomial> split(const FlatSubscript& subscript, const Shape& shape) {
    auto [index, took_fixed_part] = divided(subscript, shape);
    // a[j * ni + ni - 2] is (j, ni - 2), not (j + 1, -2). But a[j * ld - 1] may be a halo.
    for (std::size_t axis = shape.size(); axis > 0; --axis) {
      const auto row = length(shape, axis);
      if (!row) continue;
      if (took_fixed_part[axis - 1]
              ? is_negative(index[axis], subscript) ||
                    is_before_rows(subscript, index[axis], shape, axis)
              : index[axis].as_constant() && is_negative(index[axis], subscript) &&
                    is_reached(index[axis] + *row, shape, axis)) {
        index[axis] = index[axis] + *row;
        index[axis - 1] = index[axis - 1] - 1;
      }
    }
    return index;
  }

  // An access that lacks some of the view's strides belongs to it if it stays within one row.
  bool belongs(const FlatSubscript& subscript, const View& view) {
    const auto has = [](const Shape& shape, const Polynomial& stride) {
      return std::ranges::count(shape, stride) > 0;
    };
    if (!std::ranges::all_of(subscript.shape, [&](const auto& s) { return has(view.shape, s); }))
      return false;
    if (subscript.shape.size() == view.shape.size()) return true;
    if (!subscript.slopes.empty() && std::ranges::all_of(subscript.slopes, [&](const auto& slope) {
          return view.varying.contains(slope.first);
        }))
      return true;
    const Set domain = model_->domain(subscript.scope);
    const std::vector<Polynomial> index = split(subscript, view.shape);
    for (std::size_t axis = 1; axis < index.size(); ++axis) {
      if (has(subscript.shape, view.shape[axis - 1]) || index[axis] == 0) continue;
      // As at a fixed level, where the inner loops are those of the other levels.
      const auto own = model_->range(subscript.scope, index[axis]);
      if (own && !index[axis].as_constant() &&
          std::ranges::any_of(ranges_along(view.shape, axis), [&](const Range& other) {
            return constant_difference(own->first, other.first) &&
                   constant_difference(own->last, other.last);
          }))
        continue;
      const auto row = length(view.shape, axis);
      if (!row || !model_->proves_nonnegative(domain, index[axis]) ||
          !model_->proves_nonnegative(domain, *row - index[axis] - 1))
        return false;
    }
    return true;
  }

  View make_view(SymbolId field, const Shape& shape) {
    const SymbolId id = views_.empty() ? field : region_->add((*region_)[field]);
    Symbol& symbol = (*region_)[id];
    if (id != field) symbol.view_of = field;
    symbol.index_type = wide_ ? wide_type() : int_type();
    symbol.nested = false;
    std::vector<Axis> axes;
    for (const Polynomial& stride : shape)
      axes.push_back({.stride = stride.expr(symbol.index_type)});
    axes.push_back({.stride = integer(1)});
    symbol.axes = with_row_part(symbol, symbol.axes, axes);
    return {id, shape, {}};
  }

  Region* region_;
  Model* model_;
  std::vector<FlatSubscript> subscripts_;
  std::vector<View> views_;
  std::map<std::pair<Shape, std::size_t>, std::vector<Range>> ranges_;
  bool wide_ = false;
};

// x[(k * nj + j) * ni + i][a] has its grid's axes in its first subscript, so it is taken as flat.
void flatten_arrays_of_points(Region& region) {
  Model model(region);
  std::set<SymbolId> arrays;
  const std::set<SymbolId> stored = assigned(region.body);

  const std::vector<Access> all = all_accesses(region, region.body, nullptr);
  for (const Access& access : all) {
    const Symbol& array = region[access.symbol];
    // A constant table keeps the shape of its literal.
    if (array.role != Role::External ||
        (array.sharing == Sharing::None && !stored.contains(access.symbol)) ||
        access.index.size() < 2 || !array.path.empty() || array.type.kind == Kind::Complex ||
        array.type.kind == Kind::Bool)
      continue;
    const Polynomial first(access.index[0]);
    if (std::ranges::any_of(first.terms(), [&](const auto& term) {
          return term.first.size() > 1 &&
                 std::ranges::all_of(term.first,
                                     [&](const Expr& atom) { return model.is_positional(atom); }) &&
                 !std::ranges::all_of(term.first,
                                      [&](const Expr& atom) { return model.is_stable(atom); });
        }))
      arrays.insert(access.symbol);
  }
  visit(region.body, [&](const Stmt& stmt) {
    if (stmt.as<Call>()) arrays.clear();
  });
  for (const SymbolId id : swapped(region.body)) arrays.erase(id);
  std::map<Expr, Expr> replacements;
  for (const SymbolId id : arrays) set_strides_of_array(region[id]);
  for (const Access& access : all) {
    if (!arrays.contains(access.symbol) || access.index.empty()) continue;
    Polynomial offset;
    for (std::size_t axis = 0; axis < access.index.size(); ++axis)
      offset = offset + Polynomial(access.index[axis]) *
                            Polynomial(*region[access.symbol].axes[axis].stride);
    replacements.try_emplace(region.read(access.symbol, access.index),
                             region.read(access.symbol, {offset.expr(wide_type())}));
  }
  replace_elements(region.body, replacements);
  for (const SymbolId id : arrays) {
    Symbol& array = region[id];
    array.address =
        "STENCILCC_AS(" + built_in(array.type, false).spelling + "*, " + array.spelling + ")";
    array.nested = false;
    array.axes = {{}};
  }
}

}  // namespace

void set_strides_of_array(Symbol& array) {
  if (!array.path.empty()) {
    for (std::size_t axis = 0; axis < array.axes.size(); ++axis)
      array.axes[axis].stride = integer(axis == table_axes(array) ? 1 : 0);
    return;
  }
  Polynomial stride = 1;
  for (std::size_t axis = array.axes.size(); axis-- > 0;) {
    array.axes[axis].stride = stride.expr(wide_type());
    if (array.axes[axis].extent) stride = stride * Polynomial(*array.axes[axis].extent);
  }
  array.index_type = array.axes.size() > 1 ? wide_type() : int_type();
  if (!array.size && array.axes[0].extent && array.sharing != Sharing::Any &&
      array.sharing != Sharing::Restrict)
    array.size = stride.expr(wide_type());
}

bool has_strides_of(const Symbol& a, const Symbol& b) {
  return std::ranges::equal(a.axes, b.axes, [](const Axis& one, const Axis& other) {
    return constant_difference(*one.stride, *other.stride) == 0;
  });
}

void recover_axes(Region& region) {
  flatten_arrays_of_points(region);
  std::set<SymbolId> flat;
  for (const SymbolId id : region.ids()) {
    if (!region[id].is_field()) continue;
    if (region[id].axes.size() == 1 || !region[id].path.empty()) flat.insert(id);
    set_strides_of_array(region[id]);
  }
  Model model(region);
  std::map<SymbolId, Recovery> fields;
  std::map<SymbolId, std::vector<Expr>> before;
  for (const Access& access : all_accesses(region, region.body, nullptr)) {
    if (!flat.contains(access.symbol) || access.index.empty()) continue;
    Recovery& recovery = fields.try_emplace(access.symbol, region, model).first->second;
    recovery.add(access);
    before[access.symbol].push_back(region.read(access.symbol, access.index));
  }

  std::map<Expr, Expr> replacements;
  for (auto& [id, recovery] : fields) {
    const std::vector<Expr> after = recovery.solve(id);
    for (std::size_t n = 0; n < after.size(); ++n)
      replacements.try_emplace(before[id][n], after[n]);
  }
  replace_elements(region.body, replacements);
}

}  // namespace stencilcc::passes
