#include "compiler/backend/array/transfer.h"

#include <gmock/gmock.h>

#include <random>

#include "compiler/ir/isl/context.h"
#include "sequencer.h"

namespace synapse::codegen {
namespace {

/// An address in main memory, and one in the scratchpad.
using Move = std::pair<std::int64_t, std::int64_t>;

void walk(std::span<const TransferLoop> loops, Move from, std::vector<Move>& moves) {
  if (loops.empty()) return moves.push_back(from);
  const TransferLoop& outer = loops.back();
  for (std::int64_t n = 0; n < outer.extent.constant(); ++n) {
    walk(loops.first(loops.size() - 1),
         {from.first + n * outer.main_stride, from.second + n * outer.local_stride}, moves);
  }
}

std::vector<Move> moved(const Assembler& out) {
  namespace reg = arch::reg;
  std::vector<Move> moves;
  for (const Registers& at : execute(out)) {
    std::vector<TransferLoop> loops = {{at[reg::kDmaLength], 1, at[reg::kDmaLocalStep]}};
    for (int level = 0; level < arch::kDmaLevels; ++level) {
      loops.push_back({at[reg::kDmaExtent + level], at[reg::kDmaMainStride + level],
                       at[reg::kDmaLocalStride + level]});
    }
    walk(loops, {at[reg::kDmaMainAddress], at[reg::kDmaLocalAddress]}, moves);
  }
  return moves;
}

TEST(Transfer, MovesTheWordsOfAnyNest) {
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<std::int64_t>(random() % limit); };
  for (int trial = 0; trial < 200; ++trial) {
    Transfer transfer{.main_address = 100, .local_address = 7};
    Move dense{1, 1};
    for (std::int64_t depth = below(7); depth > 0; --depth) {
      const std::int64_t extent = 1 + below(3);
      dense = {dense.first + below(3) / 2, dense.second + below(3) / 2};
      transfer.loops.push_back({extent, dense.first, dense.second});
      dense = {dense.first * extent, dense.second * extent};
    }
    std::vector<Move> wanted;
    walk(transfer.loops, {100, 7}, wanted);
    Assembler out;
    emit_transfer(out, transfer);
    ASSERT_EQ(moved(out), wanted) << "trial " << trial;
  }
}

TEST(Transfer, RowsThatFollowEachOtherAreOneRun) {
  Assembler out;
  emit_transfer(out, {.loops = {{4, 1, 1}, {1, 99, 99}, {3, 4, 4}, {2, 12, 12}}});
  const std::vector<Registers> transfers = execute(out);
  ASSERT_EQ(transfers.size(), 1);
  EXPECT_EQ(transfers[0][arch::reg::kDmaLength], 24);
}

TEST(Transfer, ABoxIsClippedToItsTensorAndKeepsItsPlaceInTheBuffer) {
  const auto edge = [](const char* value) {
    const std::string text = std::string("[b] -> { [") + value + "] : 0 <= b < 2 }";
    return Formula(isl::pw_aff(poly::context(), text));
  };
  const Buffer buffer{.tensor = {.shape = {5}}, .box = {{edge("3b - 1"), edge("3b + 3"), {0, 4}}}};
  Assembler out;
  out.for_each(0, 2, [&](const Value& b) {
    emit_transfer(out,
                  box_transfer(out, Kind::Load, buffer, {.pitches = {1}}, {{"b", b}}, 100, 10));
  });
  const std::vector<Move> wanted = {{100, 11}, {101, 12}, {102, 13}, {103, 14},
                                    {102, 10}, {103, 11}, {104, 12}};
  EXPECT_EQ(moved(out), wanted);
}

}  // namespace
}  // namespace synapse::codegen
