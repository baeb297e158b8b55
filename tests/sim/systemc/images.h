#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "arch/control.h"
#include "sim/systemc/model.h"

namespace synapse::sim {

/// Writes an image by hand. Data comes first in main memory, then the packets and the commands.
class ImageBuilder {
 public:
  ImageBuilder(const arch::Architecture& arch, arch::Address data_words)
      : arch_(&arch), image_{.packets_address = data_words} {}

  void add(arch::CommandKind kind, int result = 0, int a = 0, int b = 0, std::int32_t value = 0);
  void set(int number, std::int32_t value) { add(arch::CommandKind::Add, number, 0, 0, value); }
  void copy(int number, int from) { add(arch::CommandKind::Add, number, from); }
  /// Opens a loop; it overwrites `kScratch`.
  void loop(int count);
  /// One run of words, over a group of banks. Its ticket goes to `kTicket`.
  void transfer(arch::CommandKind kind, int main, int local, int length,
                arch::BankGroup banks = {});
  void configure(const arch::Configuration& configuration);
  void launch(int ii, int drain, std::initializer_list<int> extents);
  void wait_for_transfers() { add(arch::CommandKind::WaitDma, 0, 0, kTicket); }
  /// Adds the `halt`, unless told not to.
  arch::Image finish(bool halt = true);

  static constexpr int kTicket = 127;
  static constexpr int kScratch = 126;

 private:
  const arch::Architecture* arch_;
  arch::Image image_;
};

struct Outcome {
  RunResult result;
  std::vector<std::uint32_t> memory;
  LaunchCounts launches;
  Activity activity;
};

/// Runs on a new engine, with the data at address 0.
Outcome run_model(const arch::Architecture& arch, const arch::Image& image,
                  std::vector<std::uint32_t> data = {}, const ModelOptions& options = {});
Outcome run_timing(const arch::Architecture& arch, const arch::Image& image);

/// Expects the same failure or the same counters and events.
void expect_same_counts(const Outcome& one, const Outcome& other);

}  // namespace synapse::sim
