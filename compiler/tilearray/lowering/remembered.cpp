#include "compiler/ir/keys.h"
#include "compiler/schedule/nests/lookups.h"
#include "compiler/tilearray/keys.h"
#include "compiler/tilearray/lowering/lower.h"

namespace synapse::loops {
namespace {

constexpr std::size_t kRememberedPrograms = 256;

}  // namespace

NestLowering::NestLowering(const ir::Kernel& kernel, const Nest& nest,
                           const arch::Architecture& arch)
    : kernel_(kernel),
      nest_(nest),
      arch_(arch),
      key_(kernel, tilearray::array_identity(arch.description())) {
  const auto& [name, loops, shared, statements, starts_at_zero, may_unroll, regroups_sums,
               keeps_order, unrolled, hull] = nest;
  key_.add(std::tie(name, loops, shared, statements, starts_at_zero, may_unroll, regroups_sums,
                    keeps_order, unrolled, hull));
  for (const ir::Buffer& buffer : kernel.buffers) key_.add(is_large(buffer, arch));
}

OrRefusal<LoweredNest> NestLowering::operator()(const std::vector<int>& unroll) const {
  static poly::Memo<OrRefusal<LoweredNest>> memo(kRememberedPrograms);
  return memo.find_or(poly::Key(key_, unroll),
                      [&] { return try_lower(kernel_, nest_, unroll, arch_); });
}

}  // namespace synapse::loops
