#include "sim/soc/engine.h"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "rtl/kernel_header.h"
#include "sim/soc/firmware.h"
#include "support/error.h"

namespace synapse::sim {
namespace {

/// More than the driver takes to copy a word, and to do all else.
constexpr Cycles kCyclesToLoadWord = 100;
constexpr Cycles kDriverCycles = 100'000;

class SocEngine : public Engine {
 public:
  SocEngine(arch::Architecture arch, SocOptions options)
      : arch_(std::move(arch)), options_(std::move(options)) {}

  RunResult run(const arch::Image& image, std::span<std::uint32_t> memory,
                const RunOptions& options) override {
    if (memory.size() > Soc::kMostSharedWords) {
      throw UserError("the run needs {} words of main memory, and the SoC has {}", memory.size(),
                      Soc::kMostSharedWords);
    }
    const rtl::FirmwareKernel kernel{"image", {image}, memory.size()};
    const std::string firmware = build_firmware(
        {.texts = {{"image.h", rtl::kernel_header(arch_, kernel)}, board_file("run_image.c")}});
    if (!soc_) soc_.emplace(arch_, options_, options.trace.has_value());

    RunOptions with_driver = options;
    const Cycles driver_cycles =
        kDriverCycles + kCyclesToLoadWord * (image.packets.size() + 2 * image.commands.size());
    with_driver.cycle_limit = std::max(options.cycle_limit, options.cycle_limit + driver_cycles);
    std::vector<std::uint32_t> window(memory.begin(), memory.end());
    window.resize(rtl::window_words(kernel));
    std::string console;
    const auto start = std::chrono::steady_clock::now();
    const FirmwareResult ended =
        soc_->run(firmware, window, [&](char letter) { console += letter; }, with_driver);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    std::copy_n(window.begin(), memory.size(), memory.begin());

    RunResult result{.seconds = elapsed.count(), .failure = ended.failure};
    if (result.failure) return result;
    if (ended.status != 0) result.failure = "fault: " + console.substr(sizeof(Counters));
    std::memcpy(static_cast<void*>(&result.counters), console.data(), sizeof(Counters));
    return result;
  }

 private:
  arch::Architecture arch_;
  SocOptions options_;
  std::optional<Soc> soc_;
};

}  // namespace

std::unique_ptr<Engine> make_soc_engine(const arch::Architecture& arch, SocOptions options) {
  return std::make_unique<SocEngine>(arch, std::move(options));
}

}  // namespace synapse::sim
