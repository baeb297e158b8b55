#include "compiler/backend/source/block_plan.h"

#include <algorithm>
#include <cmath>

#include "compiler/backend/source/render.h"
#include "compiler/ir/access.h"
#include "compiler/ir/isl/affine.h"

namespace synapse::render {
namespace {

// With these two limits, a block of side 1 always fits in shared memory.
constexpr std::size_t kMaxChunks = 4;
constexpr std::int64_t kMaxDepth = 64;
constexpr std::int64_t kSharedBytes = 32 << 10;
/// So many independent multiply-adds hide the latency of one.
constexpr int kVectorsInFlight = 8;

bool varies(const ir::Access& access, int dim) {
  return std::ranges::any_of(access.subscripts, [&](const ir::Subscript& subscript) {
    return !subscript.affine || poly::involves(*subscript.affine, dim);
  });
}

/// A read is worth copying if it moves with the chunk, and is the same along a blocked loop.
std::optional<Chunk> chunk_for(const ir::Statement& statement, int op, const BlockPlan& plan) {
  const ir::Access& access = statement.ops[op].access;
  const auto varying = [&](int dim) { return varies(access, dim); };
  if (plan.reduced.empty() || !varying(plan.reduced[0]) ||
      std::ranges::all_of(plan.blocked, varying)) {
    return std::nullopt;
  }
  Chunk chunk{.op = op, .reduced = {plan.reduced[0]}};
  if (const auto own = std::ranges::find_if(plan.blocked, varying); own != plan.blocked.end()) {
    chunk.blocked = *own;
    chunk.blocked_is_contiguous = poly::involves(*access.subscripts.back().affine, *own);
  }
  for (std::size_t at = 1; at < plan.reduced.size(); ++at) {
    const int dim = plan.reduced[at];
    if (!varying(dim)) continue;
    const std::optional<std::int64_t> span = poly::constant_value(
        poly::greatest(statement.domain, dim).sub(poly::least(statement.domain, dim)));
    if (!span || (*span + 1) * chunk.depth > kMaxDepth) return std::nullopt;
    chunk.reduced.push_back(dim);
    chunk.depth *= *span + 1;
  }
  return chunk;
}

bool reads_only_chunks(const ir::Statement& statement, const BlockPlan& plan) {
  for (int at = 0; at < std::ssize(statement.ops); ++at) {
    const ir::Access& access = statement.ops[at].access;
    if (access.buffer != statement.target.buffer && varies(access, plan.blocked.back()) &&
        std::ranges::count(plan.chunks, at, &Chunk::op) == 0) {
      return false;
    }
  }
  return true;
}

int max_side(const ir::Statement& statement, const BlockPlan& plan) {
  const auto bytes = [&](std::int64_t side) {
    std::int64_t sum = 0;
    for (const Chunk& chunk : plan.chunks) {
      sum += side * chunk.depth * (chunk.blocked ? side * plan.size.registers : 1) *
             byte_size(statement.ops[chunk.op].type);
    }
    return sum;
  };
  int side = plan.blocked.size() == 2 ? static_cast<int>(std::sqrt(kGroupThreads)) : kGroupThreads;
  while (bytes(side) > kSharedBytes) --side;
  return side;
}

}  // namespace

BlockPlan plan_blocks(const poly::BlockableNest& nest, const poly::Tiling& tiling) {
  const ir::Statement& statement = *nest.statement;
  BlockPlan plan{.reduced = nest.reduced, .size = {tiling.sizes.back().block}};
  std::int64_t blocked = 0;
  for (std::size_t at = 0; at < std::min(nest.free.size(), tiling.sizes.size()); ++at) {
    const poly::TileSize& size = tiling.sizes[at];
    if (size.block != "1" || size.registers != 1) ++blocked;
    plan.size.registers = std::max(plan.size.registers, size.registers);
  }
  const auto first_blocked = nest.free.end() - std::clamp<std::int64_t>(blocked, 1, 2);
  plan.outer = {nest.free.begin(), first_blocked};
  plan.blocked = {first_blocked, nest.free.end()};
  for (int op = 0; op < std::ssize(statement.ops) && plan.chunks.size() < kMaxChunks; ++op) {
    if (const std::optional<Chunk> chunk = chunk_for(statement, op, plan))
      plan.chunks.push_back(*chunk);
  }
  plan.vectors = plan.blocked.size() == 2 && plan.size.registers >= kVectorsInFlight ? 1 : 2;
  plan.padded = reads_only_chunks(statement, plan);
  plan.max_side = max_side(statement, plan);
  return plan;
}

}  // namespace synapse::render
