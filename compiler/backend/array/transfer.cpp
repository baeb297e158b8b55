#include "compiler/backend/array/transfer.h"

#include <algorithm>

namespace synapse::codegen {
namespace {

namespace reg = arch::reg;

/// Drops loops of one iteration, joins those that continue each other on both sides, and begins
/// with the contiguous run.
std::vector<TransferLoop> simplify(const std::vector<TransferLoop>& loops) {
  std::vector<TransferLoop> result;
  for (const TransferLoop& loop : loops) {
    if (loop.extent.is_constant() && loop.extent.constant() == 1) continue;
    if (!result.empty() && result.back().extent.is_constant()) {
      TransferLoop& inner = result.back();
      const std::int64_t count = inner.extent.constant();
      if (count > 0 && loop.main_stride == inner.main_stride * count &&
          loop.local_stride == inner.local_stride * count) {
        inner.extent = loop.extent * count;
        continue;
      }
    }
    result.push_back(loop);
  }
  if (result.empty() || result[0].main_stride != 1) result.insert(result.begin(), {1, 1, 1});
  return result;
}

void issue(Assembler& out, Transfer transfer, int ticket) {
  if (std::ssize(transfer.loops) > 1 + arch::kDmaLevels) {
    const TransferLoop outer = transfer.loops.back();
    transfer.loops.pop_back();
    out.for_each(0, outer.extent, [&](const Value& count) {
      Transfer part = transfer;
      part.main_address += count * outer.main_stride;
      part.local_address += count * outer.local_stride;
      issue(out, part, ticket);
    });
    return;
  }
  out.assign(reg::kDmaMainAddress, transfer.main_address);
  out.assign(reg::kDmaLocalAddress, transfer.local_address);
  out.assign(reg::kDmaLength, transfer.loops[0].extent);
  out.assign(reg::kDmaLocalStep, transfer.loops[0].local_stride);
  out.assign(reg::kDmaFirstBank, transfer.banks.first);
  out.assign(reg::kDmaLog2Banks, transfer.banks.log2_size);
  for (int level = 0; level < arch::kDmaLevels; ++level) {
    if (level + 1 >= std::ssize(transfer.loops)) {
      out.assign(reg::kDmaExtent + level, 1);
      continue;
    }
    const TransferLoop& loop = transfer.loops[level + 1];
    out.assign(reg::kDmaExtent + level, loop.extent);
    out.assign(reg::kDmaMainStride + level, loop.main_stride);
    out.assign(reg::kDmaLocalStride + level, loop.local_stride);
  }
  out.emit(transfer.kind, ticket);
}

}  // namespace

void emit_transfer(Assembler& out, Transfer transfer, int ticket) {
  transfer.loops = simplify(transfer.loops);
  issue(out, std::move(transfer), ticket);
}

Transfer box_transfer(Assembler& out, arch::CommandKind kind, const Buffer& buffer,
                      const Layout& layout, const Indices& indices, std::int64_t tensor_address,
                      const Value& copy) {
  const Box& box = kind == arch::CommandKind::Store ? buffer.write_box : buffer.box;
  Transfer transfer{kind, tensor_address, copy, layout.banks};
  std::int64_t stride = 1;
  for (std::size_t dim = box.size(); dim-- > 0;) {
    const Edge& edge = box[dim];
    Value first = edge.lower.evaluate(out, indices);
    Value last = edge.upper.evaluate(out, indices);
    const Value origin = &box == &buffer.box ? first : buffer.box[dim].lower.evaluate(out, indices);
    if (edge.lower.min() < edge.valid.low) first = out.max(first, edge.valid.low);
    if (edge.upper.max() > edge.valid.high) last = out.min(last, edge.valid.high);
    transfer.main_address += first * stride;
    transfer.local_address += (first - origin) * layout.pitches[dim];
    transfer.loops.push_back({last - first + 1, stride, layout.pitches[dim]});
    stride *= buffer.tensor.shape[dim];
  }
  return transfer;
}

}  // namespace synapse::codegen
