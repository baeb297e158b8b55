// Compiled with the Verilated RTL, when an architecture is first simulated. One source includes it.
#include "bridge.h"

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>

#include "Vtop.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif
#if VM_COVERAGE
#include "verilated_cov.h"
#endif

namespace {

/// In a waveform's steps of 100 ps. A cycle lasts 1 ns, as in the model's waveforms.
constexpr std::uint64_t kHalfCycle = 5;

struct Stop {
  std::string reason;
};

/// What a failed assertion or `$error` printed just before it stopped the simulation.
thread_local std::string last_error;

[[noreturn]] void stop(const char* file, int line, const std::string& reason) {
  std::string text = last_error.empty()
                         ? std::string(file) + ":" + std::to_string(line) + ": " + reason
                         : last_error;
  last_error.clear();
  throw Stop{text};
}

template <typename Interface>
class VerilatedSimulation : public Interface {
 public:
  explicit VerilatedSimulation(std::uint32_t power_up_seed) {
    context_.threads(1);
    context_.randReset(power_up_seed == 0 ? 0 : 2);
    context_.randSeed(static_cast<int>(power_up_seed >> 1 | 1U << 30 | (power_up_seed & 1) << 29));
    context_.traceEverOn(VM_TRACE);
    top_ = std::make_unique<Vtop>(&context_);
#if VM_TRACE
    top_->trace(&waveform_, 99);
#endif
  }
  ~VerilatedSimulation() override { Verilated::threadContextp(&context_); }

  const char* tick() override {
    Verilated::threadContextp(&context_);
    try {
      half_cycle(0);
      half_cycle(1);
      return nullptr;
    } catch (const Stop& stop) {
      failure_ = stop.reason;
      return failure_.c_str();
    }
  }

#if VM_TRACE
  bool open_waveform(const char* path, std::uint64_t cycle) override {
    waveform_.set_time_resolution("100ps");
    waveform_.open(path);
    half_cycles_ = 2 * cycle;
    return waveform_.isOpen();
  }
  void close_waveform() override { waveform_.close(); }
#endif
#if VM_COVERAGE
  void write_coverage(const char* path) override { context_.coveragep()->write(path); }
#endif

 protected:
  VerilatedContext context_;
  std::unique_ptr<Vtop> top_;

 private:
  void half_cycle(int clock) {
    top_->clk_i = clock;
    top_->eval();
#if VM_TRACE
    if (waveform_.isOpen()) waveform_.dump(kHalfCycle * ++half_cycles_);
#endif
  }

  std::string failure_;
#if VM_TRACE
  VerilatedVcdC waveform_;
  std::uint64_t half_cycles_ = 0;
#endif
};

}  // namespace

int synapse_print(const char* format, ...) {
  char text[2048];
  va_list arguments;
  va_start(arguments, format);
  const int length = std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  constexpr const char* kErrorMark = "%Error: ";
  if (const char* error = std::strstr(text, kErrorMark)) {
    error += std::strlen(kErrorMark);
    last_error.assign(error, std::strcspn(error, "\n"));
  } else {
    std::fputs(text, stderr);
  }
  return length;
}

void vl_fatal(const char* file, int line, const char* /*scope*/, const char* message) {
  stop(file, line, message);
}
void vl_stop(const char* file, int line, const char* /*scope*/) { stop(file, line, "$stop"); }
void vl_finish(const char* file, int line, const char* /*scope*/) { stop(file, line, "$finish"); }
