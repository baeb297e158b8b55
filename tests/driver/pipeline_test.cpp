#include "driver/pipeline.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "arch/encoding.h"
#include "driver/arguments.h"
#include "driver/check.h"
#include "driver/container.h"
#include "driver/memory.h"
#include "sim/systemc/model.h"
#include "support/error.h"

namespace synapse::driver {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

Compiled compile_gemm(const std::string& spec) {
  const arch::Architecture arch({.columns = 2, .rows = 2});
  return compile(import_source(read_source(spec), arch), arch);
}

arch::Image& image_of(Compiled& compiled) {
  return std::get<arch::Image>(compiled.executable.stages.front());
}

Report run_seeded(const Compiled& compiled, const RunSettings& settings = {}) {
  std::vector<Tensor> tensors = make_tensors(compiled.source, 1);
  return run(compiled, views_of(tensors), settings);
}

/// Turns the first multiply-add of the image into an addition.
void edit_a_control_word(Compiled& compiled) {
  std::vector<std::uint32_t>& packets = image_of(compiled).packets;
  for (std::size_t at = 0; at < packets.size(); at += arch::kPacketWords) {
    const arch::PacketHeader header = arch::decode_header(packets[at]);
    const std::span payload(&packets[at + 1], arch::kPayloadWords);
    arch::ControlWord word = arch::decode_control_word(compiled.arch, payload);
    if (header.record != 0 || header.part != 0 || word.opcode != arch::Opcode::Mac) continue;
    word.opcode = arch::Opcode::Add;
    std::vector<std::uint32_t> edited = arch::encode(compiled.arch, word);
    edited.resize(payload.size());
    std::ranges::copy(edited, payload.begin());
    return;
  }
  FAIL() << "the image has no multiply-add";
}

TEST(Pipeline, AnEditedControlWordGivesOneWrongAnswerOnBothEngines) {
  Compiled compiled = compile_gemm("gemm:9x7x8");
  edit_a_control_word(compiled);
  const Report report = run_seeded(compiled, {EngineKind::Both});
  EXPECT_EQ(report.check, Verdict::Fail);
  EXPECT_THAT(report.failures, ElementsAre(StartsWith("systemc: C["), StartsWith("rtl: C[")));
  EXPECT_EQ(run_seeded(compiled, {EngineKind::Both, false}).check, Verdict::Skipped);
}

TEST(Pipeline, AHangFailsEvenUnchecked) {
  Compiled compiled = compile_gemm("gemm:4x4x4");
  image_of(compiled).commands = {{.kind = arch::CommandKind::WaitDma, .immediate = 5}, {}};
  const Report report = run_seeded(compiled, {.check = false});
  EXPECT_EQ(report.check, Verdict::Fail);
  EXPECT_THAT(report.failures, ElementsAre(HasSubstr("wait_dma")));
}

TEST(Pipeline, AStoreOutsideTheBuffersFails) {
  using arch::CommandKind;
  Compiled compiled = compile_gemm("gemm:5x3x2");
  arch::Image& image = image_of(compiled);
  const auto outside = static_cast<std::int32_t>(image.memory_words);
  compiled.executable.memory_words = ++image.memory_words;
  image.commands = {{CommandKind::Add, arch::reg::kDmaMainAddress, 0, 0, outside},
                    {CommandKind::Add, arch::reg::kDmaLength, 0, 0, 1}};
  for (std::uint8_t level = 0; level < arch::kDmaLevels; ++level) {
    image.commands.push_back(
        {CommandKind::Add, std::uint8_t(arch::reg::kDmaExtent + level), 0, 0, 1});
  }
  image.commands.insert(image.commands.end(), {{CommandKind::Store}, {CommandKind::Halt}});
  EXPECT_THAT(run_seeded(compiled).failures,
              Contains(HasSubstr("stray store changed word " + std::to_string(outside))));
}

TEST(Pipeline, ASecondRunOnOneMachineStartsItsSumsAfresh) {
  Compiled compiled = compile_gemm("gemm:64x64x64");
  std::vector<Tensor> tensors = make_tensors(compiled.source, 0);
  const std::vector<ir::TensorView> views = views_of(tensors);
  for (int at = 0; at < 2 * 64 * 64; ++at) set_element(views[at % 2], at / 2, 1);
  Memory memory = lay_out(compiled.executable, compiled.source.function, views);
  const auto engine = sim::make_systemc_engine(compiled.arch);
  for (int round = 0; round < 2; ++round) {
    engine->run(image_of(compiled), memory, {});
    const auto c = memory.begin() + compiled.executable.allocations[2].address;
    EXPECT_EQ(std::count(c, c + 64 * 64, 64), 64 * 64);
  }
}

TEST(Check, AReorderedSumPassesAndADroppedTermFails) {
  for (const int terms : {3, 1000}) {
    const Source source =
        import_source(read_source(fmt::format("gemm:1x1x{}:f32", terms)), arch::Architecture());
    std::vector<Tensor> tensors = make_tensors(source, 7);
    const std::vector<ir::TensorView> inputs = views_of(tensors);
    Expectation expectation(source, inputs, {});
    const auto differences_from = [&](int first) {
      float sum = 0;
      for (int k = terms - 1; k >= first; --k) {
        sum += static_cast<float>(element(inputs[0], k) * element(inputs[1], k));
      }
      std::vector<Tensor> outputs = copies_of(inputs);
      set_element(outputs[2].view(), 0, sum);
      return expectation.differences(views_of(outputs));
    };
    EXPECT_THAT(differences_from(0), IsEmpty());
    EXPECT_THAT(differences_from(1), ElementsAre(StartsWith("C[0, 0] is")));
  }
}

TEST(Container, KeepsTheImageAndRefusesEveryCutAndFlip) {
  Compiled compiled = compile_gemm("gemm:9x7x8");
  const std::string file = to_container(compiled);
  Compiled read = parse_container(file, "a.syn");
  EXPECT_EQ(image_of(read), image_of(compiled));
  EXPECT_EQ(run_seeded(read).check, Verdict::Pass);
  for (std::size_t at = 0; at < file.size(); at += at < 32 ? 1 : 37) {
    std::string flipped = file;
    flipped[at] ^= 4;
    EXPECT_THROW(parse_container(file.substr(0, at), "a.syn"), UserError) << at;
    EXPECT_THROW(parse_container(flipped, "a.syn"), UserError) << at;
  }
}

TEST(Npy, ADamagedFileIsReadWholeOrRefused) {
  Tensor tensor = zeros(ir::Type::I16, {3, 2});
  const std::string file = to_npy(tensor.view());
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string damaged = file.substr(0, trial % 4 == 0 ? random() % file.size() + 1 : file.size());
    damaged[random() % damaged.size()] = "0123456789(),:'-e<>\0\xff"[random() % 21];
    try {
      Tensor read = parse_npy(damaged, "a.npy").tensor;
      EXPECT_EQ(bytes_of(read.view()).size(), read.bytes.size());
    } catch (const UserError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace synapse::driver
