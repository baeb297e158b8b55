#include "arch/encoding.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "arch/command.h"
#include "support/error.h"

namespace synapse::arch {
namespace {

std::vector<std::uint32_t> random_words(std::mt19937& random) {
  std::vector<std::uint32_t> words(64);
  std::ranges::generate(words, [&] { return random(); });
  return words;
}

TEST(Encoding, AnyConfigurationSurvivesItsPackets) {
  std::mt19937 random(1);
  for (const Description& description :
       {Description{},
        {.columns = 1, .rows = 1, .control_words = 1, .registers = 0},
        {.columns = 9, .topology = Topology::KingMesh, .registers = 128}}) {
    const Architecture arch(description);
    for (int trial = 0; trial < 50; ++trial) {
      Configuration config;
      config[TileId{0}].words[arch.control_words() - 1] =
          decode_control_word(arch, random_words(random));
      config[TileId{0}].streams[kStorePort][0] = decode_stream(arch, random_words(random));
      ConfigurationStore store(arch);
      store.write(encode_packets(arch, config));
      ASSERT_EQ(store.decode(), config);
    }
  }
}

TEST(Encoding, BindingChangesOnlyTheImmediate) {
  const Architecture arch;
  ConfigurationStore store(arch);
  store.write(encode_packets(
      arch, {{TileId{5}, {.words = {{2, {.immediate = 1, .opcode = Opcode::Mac}}}}}}));
  store.bind(encode(PacketHeader{.tile = 5, .index = 2}), 77);
  store.bind(encode(PacketHeader{.tile = 16}), 78);
  const Configuration config = store.decode();
  EXPECT_EQ(config.size(), 1);
  EXPECT_EQ(config.at(TileId{5}).words.at(2).immediate, 77);
  EXPECT_EQ(config.at(TileId{5}).words.at(2).opcode, Opcode::Mac);
}

TEST(Encoding, AValueTooWideForItsFieldIsABug) {
  const Architecture arch;
  EXPECT_THROW(encode(arch, StreamDescriptor{.stage = arch.stages()}), InternalError);
}

// Images store these bits, so they may never change.
TEST(Encoding, CommandsKeepTheirBits) {
  const Command command{CommandKind::WaitDma, 1, 2, 3, -2};
  EXPECT_EQ(encode(command), 0xfffffffe'03'02'01'14);
  EXPECT_EQ(decode_command(encode(command)), command);
  EXPECT_EQ(to_string(command), "wait_dma r3-2");
}

}  // namespace
}  // namespace synapse::arch
