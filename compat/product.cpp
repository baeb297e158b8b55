#include "compat/product.h"

#include <isl/union_map.h>

#include <algorithm>
#include <array>

#include "compiler/ir/access.h"
#include "compiler/ir/query.h"
#include "compiler/tilearray/builder.h"
#include "support/error.h"

namespace synapse::frontend {
namespace {

using ir::OpKind;

/// Past this, the library's dataflow uses the array better than its corner does.
constexpr std::int64_t kMaxResidentRows = 256;

/// Nothing unless each subscript is a loop of its own, from 0 to the dimension's size.
std::optional<Factor> whole_factor(const ir::Kernel& kernel, const ir::Statement& statement,
                                   const ir::Access& access) {
  const isl::set& domain = statement.domain;
  const isl::multi_aff indices = domain.space().identity_multi_aff_on_domain();
  const isl::set box = domain.space()
                           .universe_set()
                           .lower_bound(domain.min_multi_pw_aff())
                           .upper_bound(domain.max_multi_pw_aff());
  if (statement.condition || !box.is_equal(domain)) return std::nullopt;
  const ir::Shape shape = ir::static_shape(kernel.buffers[access.buffer]);
  const int depth = static_cast<int>(domain.tuple_dim());
  Factor factor{access.buffer};
  for (const ir::Subscript& subscript : access.subscripts) {
    int loop = 0;
    while (loop < depth &&
           !(subscript.affine && subscript.affine->plain_is_equal(indices.at(loop)))) {
      ++loop;
    }
    if (loop == depth || std::ranges::count(factor.loops, loop) > 0 ||
        !domain.dim_min_val(loop).is_zero() ||
        domain.dim_max_val(loop).ne(shape[factor.loops.size()] - 1)) {
      return std::nullopt;
    }
    factor.loops.push_back(loop);
  }
  return factor;
}

bool uses(const Factor& factor, int loop) { return std::ranges::count(factor.loops, loop) > 0; }

/// The reads of the sum and of the two factors.
std::array<ir::Access, 3> multiply_add(const ir::Statement& statement) {
  const auto operand = [&](const ir::Op& op, int i) { return statement.ops[op.operands[i]]; };
  const ir::Op& sum = statement.ops[statement.value];
  for (int side = 0; side < 2 && sum.kind == OpKind::Add; ++side) {
    const ir::Op old = operand(sum, side);
    const ir::Op product = operand(sum, 1 - side);
    if (old.kind == OpKind::Read && product.kind == OpKind::Mul &&
        operand(product, 0).kind == OpKind::Read && operand(product, 1).kind == OpKind::Read) {
      return {old.access, operand(product, 0).access, operand(product, 1).access};
    }
  }
  throw UserError("it does not add the product of two elements to a third");
}

}  // namespace

Product match_product(const ir::Kernel& kernel, const ir::Statement& statement) {
  const auto factor = [&](const ir::Access& access) {
    const std::optional<Factor> whole = whole_factor(kernel, statement, access);
    if (!whole) throw UserError("its loops do not run over whole buffers, one for each dimension");
    return *whole;
  };
  const auto [old, left, right] = multiply_add(statement);
  Product product{factor(left), factor(right), factor(statement.target), -1, -1, -1};
  if (old.buffer != product.c.buffer || factor(old).loops != product.c.loops) {
    throw UserError("it does not add to the element that it stores");
  }
  if (product.c.buffer == product.a.buffer || product.c.buffer == product.b.buffer) {
    throw UserError("its result is also one of its factors");
  }
  // b has the last of c's dimensions that only one factor has.
  for (const int loop : product.c.loops) {
    if (uses(product.a, loop) && !uses(product.b, loop)) std::swap(product.a, product.b);
  }
  int sums = 0;
  for (int loop = 0; loop < static_cast<int>(statement.domain.tuple_dim()); ++loop) {
    const bool in_a = uses(product.a, loop);
    const bool in_b = uses(product.b, loop);
    if (!uses(product.c, loop)) {
      ++sums;
      if (in_a && in_b) product.k = loop;
    } else if (in_a != in_b) {
      (in_a ? product.m : product.n) = loop;
    }
  }
  if (sums != 1 || std::min({product.m, product.n, product.k}) < 0) {
    throw UserError("its subscripts are not those of a matrix product");
  }
  return product;
}

bool clears_first(const ir::Kernel& kernel, int buffer) {
  if (kernel.statements.size() != 2) return false;
  const ir::Statement& fill = kernel.statements[0];
  const ir::Statement& sum = kernel.statements[1];
  const ir::Op& value = fill.ops[fill.value];
  if (fill.target.buffer != buffer || value.kind != OpKind::Constant || value.integer != 0 ||
      value.real != 0 || !whole_factor(kernel, fill, fill.target)) {
    return false;
  }
  const isl::union_map same_element =
      ir::access_relation(kernel, fill, fill.target)
          .apply_range(ir::access_relation(kernel, sum, sum.target).reverse());
  const isl::union_map times = kernel.order.map();
  return same_element.is_subset(
      isl::manage(isl_union_map_lex_lt_union_map(times.copy(), times.copy())));
}

std::optional<StatedProgram> resident_product(const ir::Kernel& kernel, const Product& product,
                                              const arch::Architecture& arch) {
  const auto shape = [&](const Factor& f) { return ir::static_shape(kernel.buffers[f.buffer]); };
  const auto size = [&](const Factor& f, int loop) { return shape(f)[f.loops[0] == loop ? 0 : 1]; };
  const auto stride = [&](const Factor& f, int loop) {
    return f.loops[0] == loop ? shape(f)[1] : 1;
  };
  const auto& [a, b, c, m, n, k] = product;
  if (c.loops.size() != 2 || size(a, m) > kMaxResidentRows || size(b, k) >= arch.rows() ||
      size(b, n) >= arch.columns()) {
    return std::nullopt;
  }
  tilearray::Builder builder(kernel.name);
  for (const ir::Buffer& buffer : kernel.buffers) {
    builder.tensor(buffer.name, buffer.type, ir::static_shape(buffer));
  }
  StatedProgram sketch;
  const auto column = [&, rows = m](const Factor& f, int loop, int position) {
    return Walk{position * stride(f, loop), {{size(f, rows), stride(f, rows)}}};
  };
  const int depth = static_cast<int>(size(b, k));
  std::vector<tilearray::Operand> sums(size(b, n));
  for (int row = 0; row < depth; ++row) {
    tilearray::Operand flowing = builder.load({a.buffer}, {arch::Coord{0, depth - row}});
    sketch.walks[flowing.node] = column(a, k, row);
    for (int x = 0; x < std::ssize(sums); ++x) {
      const auto weight = tilearray::element(b.buffer, row * stride(b, k) + x * stride(b, n));
      const auto step = builder.mac(flowing, weight, sums[x], {arch::Coord{x + 1, depth - row}});
      sums[x] = step.accumulated;
      flowing = step.forwarded;
    }
  }
  for (int x = 0; x < std::ssize(sums); ++x) {
    sketch.walks[builder.store(sums[x], {c.buffer}, {arch::Coord{x + 1, 0}})] = column(c, n, x);
  }
  sketch.program = builder.program();
  return sketch;
}

}  // namespace synapse::frontend
