#include "sim/soc/soc.h"

#include <cstdlib>
#include <cstring>

#include "rtl/axi.h"
#include "sim/soc/axi_memory.h"
#include "sim/soc/firmware.h"
#include "sim/verilator/design.h"
#include "support/error.h"
#include "support/files.h"

namespace synapse::sim {
namespace {

// The files of board/ have these too.
constexpr std::uint32_t kRamBytes = 64 << 20;
constexpr std::uint32_t kConsoleAddress = 0x1000'0000;
constexpr std::uint32_t kExitAddress = 0x1000'0004;

constexpr Cycles kResetCycles = 4;
constexpr Cycles kCyclesBetweenPolls = 256;

Design soc_design(const arch::Architecture& arch, const SocOptions& options) {
  const std::optional<std::filesystem::path> cpu = find_picorv32();
  if (!cpu) throw UserError("the SoC needs the CPU's Verilog; {}", kHowToGetPicorv32);
  Design design{.title = fmt::format("an SoC with the {}x{} array", arch.columns(), arch.rows()),
                .top = "synapse_soc",
                .bridge = "soc_bridge.cc",
                .flags = {"-DSYNAPSE_GATE_CLOCKS", "--timescale-override", "100ps/100ps"}};
  if (options.folder) {
    rtl::require_same_hardware(arch, *options.folder);
    if (!std::filesystem::exists(*options.folder / "synapse_axi.sv")) {
      throw UserError("{} has no synapse_axi.sv; write it with `synapse rtl --bus axi`",
                      options.folder->string());
    }
  }
  design.text = options.folder ? design_text(*options.folder, design.flags)
                               : design_text(rtl::axi_sources(arch, rtl::AxiBus(arch)));
  design.text += design_text({{"picorv32.v", read_file(*cpu)}, board_file("synapse_soc.sv")});
  return design;
}

}  // namespace

std::optional<std::filesystem::path> find_picorv32() {
  const char* file = std::getenv("SYNAPSE_PICORV32");
  if (file == nullptr || !std::filesystem::is_regular_file(file)) return std::nullopt;
  return file;
}

Soc::Soc(const arch::Architecture& arch, SocOptions options, bool has_waveform)
    : timing_(arch.main_memory()),
      options_(std::move(options)),
      make_bridge_(reinterpret_cast<MakeSocBridge*>(
          load_design(soc_design(arch, options_), {.waveform = has_waveform}))) {}

FirmwareResult Soc::run(std::string_view firmware, std::span<std::uint32_t> shared,
                        const std::function<void(char)>& console, const RunOptions& options) {
  ram_.assign(kRamBytes / 4, 0);
  std::memcpy(ram_.data(), firmware.data(), std::min<std::size_t>(firmware.size(), kRamBytes));
  shared_ = shared;
  // Only a run that ends well hands the machine back.
  const bool powers_up = !bridge_;
  std::unique_ptr<SocBridge> bridge(powers_up ? make_bridge_(0) : bridge_.release());
  pins_ = bridge->pins();
  if (options.trace && !bridge->open_waveform(options.trace->c_str(), 0)) {
    throw UserError("cannot write {}", options.trace->string());
  }

  AxiMemory memory(timing_, pins_.axi, std::bind_front(&Soc::word_at, this));
  FirmwareResult result;
  for (Cycles& cycle = result.cycles; !result.failure; ++cycle) {
    const bool is_awake = cycle >= kResetCycles;
    *pins_.cpu.rst_n = is_awake ? 1 : 0;
    *pins_.rst_n = is_awake || !powers_up ? 1 : 0;
    if (cycle % kCyclesBetweenPolls == 0 && options.poll) options.poll();
    if (is_awake) {
      if (serve_cpu(console, result)) break;
      memory.serve(cycle);
      if (options_.command_probe && *pins_.executes != 0) {
        options_.command_probe(*pins_.cycles, static_cast<int>(*pins_.position));
      }
    }
    if (const char* reason = bridge->tick()) result.failure = reason;
    if (cycle >= options.cycle_limit) result.failure = "hang: the run reached its limit of cycles";
  }
  bridge->close_waveform();
  if (result.failure) {
    result.failure = fmt::format("{}, in the SoC's cycle {}", *result.failure, result.cycles);
  } else {
    bridge_ = std::move(bridge);
  }
  return result;
}

std::uint32_t* Soc::word_at(std::uint32_t address) {
  if (address < kRamBytes) return &ram_[address / 4];
  const std::uint32_t word = (address - kSharedAddress) / 4;
  return address >= kSharedAddress && word < shared_.size() ? &shared_[word] : nullptr;
}

bool Soc::serve_cpu(const std::function<void(char)>& console, FirmwareResult& result) {
  const CpuPins& cpu = pins_.cpu;
  if (*cpu.trap != 0) {
    result.failure = "fault: the CPU met an illegal instruction or a misaligned access";
    return true;
  }
  if (*cpu.valid == 0) return false;
  if (std::uint32_t* word = word_at(*cpu.address)) {
    *cpu.rdata = *word;
    for (int byte = 0; byte < 4; ++byte) {
      const std::uint32_t mask = (*cpu.wstrb >> byte & 1) != 0 ? 0xffU << 8 * byte : 0;
      *word = (*word & ~mask) | (*cpu.wdata & mask);
    }
    return false;
  }
  if (*cpu.wstrb != 0 && *cpu.address == kConsoleAddress) {
    console(static_cast<char>(*cpu.wdata));
    return false;
  }
  if (*cpu.wstrb != 0 && *cpu.address == kExitAddress) {
    result.status = static_cast<std::int32_t>(*cpu.wdata);
  } else {
    result.failure = fmt::format("fault: the CPU found nothing at {:#010x}", *cpu.address);
  }
  return true;
}

}  // namespace synapse::sim
