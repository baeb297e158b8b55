#include "compiler/passes/gathers.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/access.h"
#include "compiler/ir/isl/affine.h"
#include "compiler/ir/query.h"
#include "compiler/passes/cut.h"
#include "compiler/passes/forms.h"
#include "compiler/passes/helpers.h"
#include "compiler/schedule/nests/affine.h"
#include "compiler/schedule/nests/lookups.h"

namespace synapse::compiler {
namespace {

/// About the cycles for each instance: of a gather, and of one pass over a part of the table.
constexpr double kCyclesByList = 2.2;
constexpr double kCyclesInPass = 0.5;
constexpr double kMostListed = 0x1p27;

int appended(ir::Statement& statement, ir::Op op) {
  statement.ops.push_back(std::move(op));
  return static_cast<int>(statement.ops.size()) - 1;
}

int with_number(ir::Statement& statement, ir::OpKind kind, int value, std::int64_t number) {
  const int second = appended(statement, {.integer = number});
  return appended(statement, {kind, ir::Type::I32, {value, second}});
}

bool moves_with(const ir::Statement& statement, const ir::Subscript& subscript, int loop) {
  if (subscript.affine) return poly::involves(*subscript.affine, loop);
  const ir::Op& op = statement.ops[subscript.op];
  const auto moves = [&](const ir::Subscript& at) { return moves_with(statement, at, loop); };
  return (op.index && poly::involves(*op.index, loop)) ||
         std::ranges::any_of(op.access.subscripts, moves) ||
         std::ranges::any_of(op.operands, [&](int at) { return moves({.op = at}); });
}

bool is_box(const isl::set& domain) {
  double size = 1;
  for (int loop = 0; loop < static_cast<int>(domain.tuple_dim()); ++loop)
    size *=
        static_cast<double>(domain.dim_max_val(loop).sub(domain.dim_min_val(loop)).num_si() + 1);
  return static_cast<double>(ir::count_points(domain)) == size;
}

/// One access to a table, on its way to the DMA.
class Listing {
 public:
  Listing(ir::Kernel& kernel, int statement, ir::Access access, std::string name)
      : kernel_(kernel),
        old_(kernel.statements[statement]),
        table_(std::move(access)),
        shape_(ir::static_shape(kernel.buffers[table_.buffer])),
        name_(std::move(name)),
        by_rows_(takes_rows()) {
    std::vector<int> loops = closed_loops(old_.domain);
    values_ = add_temporary(kernel, name_ + "values", kernel.buffers[table_.buffer].type,
                            old_.domain, loops);
    if (by_rows_) loops.pop_back();
    list_ = add_temporary(kernel, name_ + "offsets", ir::Type::I32, old_.domain, loops);
  }

  const ir::Access& values() const { return values_; }

  /// Where a condition fails, the offset may be anything, so it is kept inside the table.
  ir::Statement lister() const {
    ir::Statement made{
        .domain = old_.domain, .ops = old_.ops, .target = list_, .source = old_.source};
    const std::size_t computed = shape_.size() - (by_rows_ ? 1 : 0);
    for (std::size_t dim = 0; dim < computed; ++dim) {
      const ir::Subscript& at = table_.subscripts[dim];
      const int own = at.affine ? appended(made, {.kind = ir::OpKind::Index, .index = at.affine})
                                : appended(made, {ir::OpKind::Cast, ir::Type::I32, {at.op}});
      made.value =
          dim == 0 ? own
                   : appended(made,
                              {ir::OpKind::Add,
                               ir::Type::I32,
                               {with_number(made, ir::OpKind::Mul, made.value, shape_[dim]), own}});
    }
    const std::int64_t row = by_rows_ ? shape_.back() : 1;
    made.value =
        with_number(made, ir::OpKind::Umin, made.value, ir::element_count(shape_) / row - 1);
    if (by_rows_) made.value = with_number(made, ir::OpKind::Mul, made.value, row);
    const isl::set part =
        by_rows_ ? old_.domain.intersect(
                       poly::index(old_.domain, inner())
                           .eq_set(old_.domain.pw_aff_on_domain(old_.domain.dim_min_val(inner()))))
                 : old_.domain;
    return renamed(without_repeats(made), name_ + "list", part);
  }

  /// Its first operation reads the list.
  ir::Statement transfer(bool gathers) const {
    ir::Statement made{.domain = old_.domain, .source = old_.source, .is_transfer = true};
    const int entry = appended(made, {.kind = ir::OpKind::Read, .access = list_});
    ir::Access element{table_.buffer};
    std::int64_t pitch = ir::element_count(shape_);
    for (const std::int64_t size : shape_) {
      pitch /= size;
      const int quotient = pitch == 1 ? entry : with_number(made, ir::OpKind::Udiv, entry, pitch);
      element.subscripts.push_back(
          {.op = element.subscripts.empty() ? quotient
                                            : with_number(made, ir::OpKind::Urem, quotient, size)});
    }
    if (by_rows_) element.subscripts.back() = table_.subscripts.back();
    made.value = appended(made, {.kind = ir::OpKind::Read,
                                 .type = kernel_.buffers[table_.buffer].type,
                                 .access = gathers ? element : values_});
    made.target = gathers ? values_ : element;
    return renamed(made, name_ + (gathers ? "gather" : "scatter"), old_.domain);
  }

 private:
  int inner() const { return static_cast<int>(old_.domain.tuple_dim()) - 1; }

  /// Whether the innermost loop walks along a row that the other subscripts choose.
  bool takes_rows() const {
    if (shape_.size() < 2 || ir::open_depth(old_.domain) > 0 || inner() < 0 || !is_box(old_.domain))
      return false;
    const std::optional<isl::pw_aff>& last = table_.subscripts.back().affine;
    const auto along = last ? loops::to_affine(*last, old_.domain) : std::nullopt;
    return along && *along == loops::loop_index(inner(), 1, along->constant) &&
           loops::Interval{0, shape_.back() - 1}.contains(loops::interval(*last, old_.domain)) &&
           std::none_of(table_.subscripts.begin(), table_.subscripts.end() - 1,
                        [&](const ir::Subscript& at) { return moves_with(old_, at, inner()); });
  }

  ir::Kernel& kernel_;
  const ir::Statement old_;
  ir::Access table_;
  ir::Shape shape_;
  std::string name_;
  bool by_rows_;
  ir::Access values_;
  ir::Access list_;
};

bool reads(const ir::Statement& statement, int buffer) {
  return std::ranges::any_of(statement.ops, [&](const ir::Op& op) {
    return op.kind == ir::OpKind::Read && op.access.buffer == buffer;
  });
}

/// The largest table of the statement that the DMA should take, if there is one.
std::optional<int> table_to_list(const ir::Kernel& kernel, const ir::Statement& statement,
                                 const arch::Architecture& arch) {
  const auto tables = loops::oversized_tables(kernel, {.statements = {statement}}, arch);
  if (tables.empty() || statement.is_transfer || closed_size(statement.domain) > kMostListed)
    return std::nullopt;
  const auto [table, words] =
      *std::ranges::max_element(tables, {}, [](const auto& entry) { return entry.second; });
  if (kernel.buffers[table].type == ir::Type::I64) return std::nullopt;
  if (ir::open_depth(statement.domain) > 0) {
    // Only one element at a time is sure to be written back as it is.
    const bool is_single = closed_loops(statement.domain).empty();
    return is_single || table != statement.target.buffer ? std::optional(table) : std::nullopt;
  }
  if (table == statement.target.buffer &&
      (reads(statement, table) || statement.condition || !is_box(statement.domain)))
    return std::nullopt;
  const double instances = closed_size(statement.domain);
  const double passes = 2.0 * static_cast<double>(words) / (arch.banks() * arch.bank_rows());
  const double in_passes = kCyclesInPass * instances * passes +
                           4.0 * static_cast<double>(words) / arch.main_memory().bytes_per_cycle;
  return kCyclesByList * instances < in_passes ? std::optional(table) : std::nullopt;
}

/// Returns whether it found an access to take.
bool list_one(Function& function, ir::Kernel& kernel, int at, const arch::Architecture& arch) {
  const std::optional<int> table = table_to_list(kernel, kernel.statements[at], arch);
  if (!table) return false;
  const ir::Statement old = kernel.statements[at];
  const auto read = std::ranges::find_if(old.ops, [&](const ir::Op& op) {
    return op.kind == ir::OpKind::Read && op.access.buffer == *table && !ir::is_affine(op.access);
  });
  const bool gathers = read != old.ops.end();
  if (!gathers && (old.target.buffer != *table || ir::is_affine(old.target))) return false;
  const std::string name =
      unused_prefix(function, kernel, fmt::format("{}_{}_", old.name, kernel.buffers.size()));
  const Listing listing(kernel, at, gathers ? read->access : old.target, name);
  function.buffers.insert(function.buffers.end(), kernel.buffers.end() - 2, kernel.buffers.end());

  ir::Statement& changed = kernel.statements[at];
  (gathers ? changed.ops[read - old.ops.begin()].access : changed.target) = listing.values();
  changed = without_repeats(changed);
  std::vector<ir::Statement> before{listing.lister()};
  std::vector<ir::Statement> after;
  // A write under a condition puts back what the element held.
  if (gathers || old.condition) before.push_back(listing.transfer(true));
  if (!gathers) after.push_back(listing.transfer(false));
  add_helpers(kernel, at, before, after);
  return true;
}

}  // namespace

Function with_gathers(Function function, const arch::Architecture& arch) {
  for (Part& part : function.parts) {
    auto* kernel = std::get_if<ir::Kernel>(&part);
    if (kernel == nullptr || !arch.description().gathers) continue;
    for (int at = 0; at < std::ssize(kernel->statements); ++at) {
      while (list_one(function, *kernel, at, arch)) {
      }
    }
  }
  return function;
}

}  // namespace synapse::compiler
