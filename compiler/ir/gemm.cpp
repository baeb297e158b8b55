#include "compiler/ir/gemm.h"

#include <fmt/core.h>

#include "compiler/ir/builder.h"

namespace synapse::ir {

Kernel make_gemm(std::int64_t m, std::int64_t n, std::int64_t k, Type type) {
  const Type wide = byte_size(type) >= 4 ? type : is_float(type) ? Type::F32 : Type::I32;
  KernelBuilder kernel("gemm");
  kernel.argument("A", type, {m, k}).argument("B", type, {k, n}).argument("C", wide, {m, n});
  const std::string outputs = fmt::format("0 <= i < {} and 0 <= j < {}", m, n);

  StatementBuilder& zero = kernel.statement("Zero[i, j] : " + outputs);
  zero.write("C", {"i", "j"}, zero.constant(wide, 0));

  StatementBuilder& sum =
      kernel.statement(fmt::format("Sum[i, j, k] : {} and 0 <= k < {}", outputs, k));
  const Value partial = sum.read("C", {"i", "j"});
  const auto widened = [&](Value value) { return wide == type ? value : sum.cast(value, wide); };
  const Value a = widened(sum.read("A", {"i", "k"}));
  sum.write("C", {"i", "j"}, partial + a * widened(sum.read("B", {"k", "j"})));
  return kernel.build();
}

}  // namespace synapse::ir
