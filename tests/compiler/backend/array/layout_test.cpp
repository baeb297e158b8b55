#include "compiler/backend/array/layout.h"

#include <gmock/gmock.h>

#include <set>

#include "compiler/mapper/mapper.h"
#include "support/error.h"

namespace synapse::codegen {
namespace {

/// For loaded buffers of these sizes that move with each block, in a scratchpad of 1,024 words.
class LayoutTest : public testing::Test {
 protected:
  std::vector<Layout> place(const std::vector<ir::Shape>& sizes) {
    std::vector<Buffer> buffers;
    for (const ir::Shape& size : sizes) {
      const tilearray::Tensor tensor{fmt::format("t{}", buffers.size()), ir::Type::I32, size};
      buffers.push_back({.tensor = tensor, .size = size, .loaded = true, .moves_with = {0}});
    }
    const mapper::Mapped mapped{};
    Blocks blocks;
    blocks.launches.emplace_back().mapped = &mapped;
    std::vector<Layout> layouts = value_or_throw(try_lay_out(blocks, buffers, arch_));
    for (std::size_t at = 0; at < sizes.size(); ++at) claim(layouts[at], sizes[at]);
    return layouts;
  }

 private:
  /// Each element of each copy must have a cell of its own.
  void claim(const Layout& layout, const ir::Shape& size) {
    for (int copy = 0; copy < (layout.doubled ? 2 : 1); ++copy) {
      for (std::int64_t element = 0; element < size[0] * size[1]; ++element) {
        const std::int64_t address = layout.base + copy * layout.words +
                                     element / size[1] * layout.pitches[0] +
                                     element % size[1] * layout.pitches[1];
        const std::int64_t bank = layout.banks.first + address % (1 << layout.banks.log2_size);
        const std::int64_t row = address >> layout.banks.log2_size;
        ASSERT_LT(bank, arch_.banks());
        ASSERT_LT(row, arch_.bank_rows());
        ASSERT_TRUE(cells_.emplace(bank, row).second);
      }
    }
  }

  static arch::Description small_scratchpad() {
    arch::Description description;
    description.scratchpad_kib = 4;
    description.banks = 8;
    return description;
  }

  arch::Architecture arch_{small_scratchpad()};
  std::set<std::pair<std::int64_t, std::int64_t>> cells_;
};

TEST_F(LayoutTest, SmallBuffersAreDoubledInBanksOfTheirOwn) {
  const std::vector<Layout> layouts = place({{5, 7}, {9, 9}});
  EXPECT_TRUE(layouts[0].doubled && layouts[1].doubled);
  EXPECT_GE(layouts[1].banks.first, layouts[0].banks.first + (1 << layouts[0].banks.log2_size));
}

TEST_F(LayoutTest, BuffersThatFillEveryWordStillFit) {
  const std::vector<Layout> layouts = place({{25, 25}, {19, 21}});
  EXPECT_FALSE(layouts[0].doubled || layouts[1].doubled);
}

TEST_F(LayoutTest, OneWordMoreNamesTheLargestBufferAndTheSizeThatWouldDo) {
  using testing::HasSubstr;
  EXPECT_THAT([&] { place({{20, 20}, {25, 25}}); },
              testing::ThrowsMessage<UserError>(
                  AllOf(HasSubstr("625 of them for t1"), HasSubstr("capacity_kib to 5"))));
}

}  // namespace
}  // namespace synapse::codegen
