#include "compiler/schedule/nests/contraction.h"

#include <algorithm>
#include <ranges>

#include "compiler/ir/access.h"
#include "compiler/ir/isl/affine.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/nests/affine.h"
#include "compiler/schedule/nests/reshape.h"

namespace synapse::loops {
namespace {

using ir::OpKind;

std::optional<TensorAccess> to_access(const ir::Kernel& kernel, const ir::Statement& statement,
                                      const ir::Access& access) {
  const ir::Buffer& buffer = kernel.buffers[access.buffer];
  TensorAccess result{{buffer.name, buffer.type, ir::static_shape(buffer)}, {}, buffer.contents};
  for (const ir::Subscript& subscript : access.subscripts) {
    const std::optional<Affine> affine =
        subscript.affine ? to_affine(*subscript.affine, statement.domain) : std::nullopt;
    if (!affine) return std::nullopt;
    result.subscripts.push_back(*affine);
  }
  return result;
}

/// The two reads of `target = target + a * b`, in either order of the sum, or of the difference.
OrRefusal<std::pair<WidenedRead, WidenedRead>> factors(const ir::Statement& statement) {
  const ir::Op& sum = statement.ops[statement.value];
  const int sides = sum.kind == OpKind::Add ? 2 : sum.kind == OpKind::Sub ? 1 : 0;
  for (int side = 0; side < sides && !statement.condition; ++side) {
    const ir::Op& partial = statement.ops[sum.operands[side]];
    const ir::Op& product = statement.ops[sum.operands[1 - side]];
    if (partial.kind != OpKind::Read || product.kind != OpKind::Mul) continue;
    const std::optional<WidenedRead> a = widened_read(statement, product.operands[0]);
    const std::optional<WidenedRead> b = widened_read(statement, product.operands[1]);
    if (!a || !b) continue;
    if (!ir::same_element(partial.access, statement.target))
      return refuse("it does not add to the element that it stores");
    return std::pair(*a, *b);
  }
  return refuse("it does not add the product of two elements to a third");
}

/// Whether different points of the output's loops name different elements.
bool is_injective(const TensorAccess& access, int shared) {
  return std::ranges::all_of(access.subscripts, [&](const Affine& subscript) {
    return std::ranges::count_if(subscript.coefficients | std::views::drop(shared),
                                 [](std::int64_t c) { return c != 0; }) <= 1;
  });
}

/// Whether one launch reads an element that it writes.
bool reads_its_output(const ir::Kernel& kernel, const Nest& nest, const ir::Access& read) {
  const ir::Statement& statement = nest.statements[0];
  if (read.buffer != statement.target.buffer) return false;
  isl::map pairs =
      ir::access_relation(kernel, statement, read)
          .apply_range(ir::access_relation(kernel, statement, statement.target).reverse());
  for (int loop = 0; loop < nest.shared; ++loop)
    pairs = isl::manage(isl_map_equate(pairs.release(), isl_dim_in, loop, isl_dim_out, loop));
  return !pairs.is_empty();
}

/// A missing term needs both its factors to be 0, as 0 times an infinity is not. So no bound may
/// tie a loop of the sum to one of the output.
OrRefusal<void> add_guards(Contraction& contraction, const isl::set& domain) {
  const Loops& loops = contraction.loops;
  const isl::set box = iteration_domain(poly::tuple_name(domain), loops);
  const std::vector<isl::basic_set> parts = convex_parts(domain.gist(box));
  if (parts.size() != 1) return refuse("its loops are not rectangular");
  for (const Constraint& constraint : constraints(parts[0])) {
    const std::optional<Affine> value = to_affine(constraint.value);
    if (!value || constraint.equality) return refuse("its loops are not rectangular");
    bool bounds_output = false;
    bool bounds_sum = false;
    for (int loop = contraction.shared; loop < std::ssize(loops); ++loop) {
      if (value->coefficient(loop) != 0)
        (contraction.output.uses(loop) ? bounds_output : bounds_sum) = true;
    }
    if (bounds_output && bounds_sum) return refuse("its sums differ in length");
    (bounds_sum ? contraction.term_guards : contraction.output_guards)
        .push_back({*value, value_range(*value, loops).high + 1});
  }
  return {};
}

}  // namespace

bool TensorAccess::uses(int loop) const {
  return std::ranges::any_of(
      subscripts, [&](const Affine& subscript) { return subscript.coefficient(loop) != 0; });
}

std::optional<WidenedRead> widened_read(const ir::Statement& statement, int op) {
  const ir::Op& cast = statement.ops[op];
  if (cast.kind == OpKind::Read) return WidenedRead{cast.access};
  if (cast.kind != OpKind::Cast && cast.kind != OpKind::UnsignedCast) return std::nullopt;
  const ir::Type from = statement.ops[cast.operands[0]].type;
  if (from == ir::Type::I1 || ir::is_float(from) != ir::is_float(cast.type) ||
      ir::byte_size(from) >= ir::byte_size(cast.type))
    return std::nullopt;
  std::optional<WidenedRead> read = widened_read(statement, cast.operands[0]);
  if (!read || cast.kind == OpKind::Cast || ir::is_float(from) || read->is_unsigned) return read;
  // After a signed cast, an unsigned one changes a negative value.
  if (statement.ops[cast.operands[0]].kind != OpKind::Read) return std::nullopt;
  return WidenedRead{read->access, true};
}

bool Contraction::is_plain() const {
  return shared == 0 && output_guards.empty() && term_guards.empty() &&
         left.tensor.name != output.tensor.name && right.tensor.name != output.tensor.name;
}

OrRefusal<Contraction> find_contraction(const ir::Kernel& kernel, const Nest& nest) {
  OrRefusal<Contraction> found = find_any_contraction(kernel, nest);
  if (found && found->subtracts)
    return refuse("it does not add the product of two elements to a third");
  if (found && !found->is_plain()) return refuse("it is not a whole product of other tensors");
  return found;
}

OrRefusal<Contraction> find_any_contraction(const ir::Kernel& kernel, const Nest& nest) {
  if (nest.statements.size() != 1) return refuse("it does not make one sum of products");
  const ir::Statement& statement = nest.statements[0];
  const ir::Type type = kernel.buffers[statement.target.buffer].type;
  const auto reads = factors(statement);
  if (!reads) return pass_on(reads);
  if (type != ir::Type::I32 && type != ir::Type::F32)
    return refuse("it sums in {}, and the dataflows take i32 and f32", ir::name(type));
  if (is_triangular(nest)) return refuse("its loops are not rectangular");
  const auto output = to_access(kernel, statement, statement.target);
  const auto left = to_access(kernel, statement, reads->first.access);
  const auto right = to_access(kernel, statement, reads->second.access);
  if (!output || !left || !right || !is_injective(*output, nest.shared))
    return refuse("its subscripts are not those of a matrix product or a convolution");
  if (reads_its_output(kernel, nest, reads->first.access) ||
      reads_its_output(kernel, nest, reads->second.access))
    return refuse("its result is also one of its factors");
  Contraction result{nest.name, nest.loops,          *output,         *left,
                     *right,    nest.starts_at_zero, statement.source};
  result.shared = nest.shared;
  result.subtracts = statement.ops[statement.value].kind == OpKind::Sub;
  for (tilearray::Loop& loop : result.loops | std::views::drop(nest.shared))
    loop.extent = {value_range(loop.extent, nest.loops).high};
  if (const OrRefusal<void> guarded = add_guards(result, statement.domain); !guarded)
    return pass_on(guarded);
  result.left.tensor.is_unsigned = reads->first.is_unsigned;
  result.right.tensor.is_unsigned = reads->second.is_unsigned;
  // The weights of a convolution are the operand with no sliding window.
  const bool left_slides = !is_injective(*left, nest.shared);
  const bool right_slides = !is_injective(*right, nest.shared);
  bool swap = right_slides && !left_slides;
  for (int loop = nest.shared; left_slides == right_slides && loop < std::ssize(nest.loops);
       ++loop) {
    const bool fastest =
        !output->subscripts.empty() && output->subscripts.back().coefficient(loop) != 0;
    swap |= fastest && left->uses(loop) && !right->uses(loop);
  }
  if (swap) std::swap(result.left, result.right);
  return result;
}

}  // namespace synapse::loops
