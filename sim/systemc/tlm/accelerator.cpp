#include "sim/systemc/tlm/accelerator.h"

#include <cstring>
#include <exception>

#include "sim/systemc/machine/waveform.h"
#include "sim/systemc/tlm/modules.h"

namespace synapse::sim {
namespace model {

class SequencerModule : public sc_core::sc_module, private Datapath {
 public:
  tlm_utils::simple_target_socket<SequencerModule> control{"control"};
  tlm_utils::simple_target_socket<SequencerModule> program{"program"};
  tlm_utils::simple_initiator_socket<SequencerModule> dma{"dma"};
  tlm_utils::simple_initiator_socket<SequencerModule> array{"array"};
  sc_core::sc_port<DmaProgress> progress{"progress"};
  sc_core::sc_out<bool> done{"done"};

  ModelOptions model_options;
  RunOptions run_options;
  RunResult result;
  Activity activity;
  std::exception_ptr error;

  SC_HAS_PROCESS(SequencerModule);
  SequencerModule(const sc_core::sc_module_name& name, AcceleratorContext& shared)
      : sc_module(name), shared_(&shared), commands_(shared.arch.program_capacity()) {
    control.register_b_transport(this, &SequencerModule::access_register);
    program.register_b_transport(this, &SequencerModule::write_program);
    SC_THREAD(serve);
    set_stack_size(kStackBytes);
  }

 private:
  /// A probe or a poll runs on this stack, and may call into Python.
  static constexpr std::size_t kStackBytes = 8 << 20;

  std::uint32_t& at(std::uint64_t address) { return registers_[address / sizeof(std::uint32_t)]; }

  void access_register(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    payload.set_response_status(payload.get_data_length() == sizeof(std::uint32_t)
                                    ? check_access(payload, registers_.size())
                                    : tlm::TLM_BURST_ERROR_RESPONSE);
    if (!payload.is_response_ok()) return;
    const std::uint64_t address = payload.get_address();
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &at(address), sizeof(std::uint32_t));
    if (!payload.is_write()) return;
    if (address > control::kStatus || at(control::kStatus) == control::kRunning) {
      payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
      return;
    }
    std::memcpy(&at(address), payload.get_data_ptr(), sizeof(std::uint32_t));
    if (at(control::kStatus) == control::kRunning) start_.notify(delay);
  }

  void write_program(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
    const auto [first, words] = *receive<CommandWords>(payload);
    for (std::size_t i = 0; i < words.size(); i += arch::kCommandWords) {
      commands_[(first + i) / arch::kCommandWords] =
          arch::decode_command(words[i] | std::uint64_t{words[i + 1]} << 32);
    }
  }

  /// A run is decoupled in time from its start to its end.
  void serve() {
    for (;;) {
      wait(start_);
      done.write(false);
      wait(sc_core::SC_ZERO_TIME);
      result = {};
      error = nullptr;
      try {
        run();
      } catch (const sc_core::sc_unwind_exception&) {
        throw;
      } catch (...) {
        error = std::current_exception();
      }
      const bool failed = error || result.failure;
      if (failed) reset_parts();
      wait(shared_->delay_until(result.counters.cycles));
      // A run that failed has not waited for its bursts.
      const sc_core::sc_time answered = sc_core::sc_time::from_value(shared_->last_answer);
      if (answered > sc_core::sc_time_stamp()) wait(answered - sc_core::sc_time_stamp());
      at(control::kCyclesLow) = result.counters.cycles;
      at(control::kCyclesHigh) = result.counters.cycles >> 32;
      at(control::kStatus) = failed ? control::kFailed : control::kIdle;
      done.write(true);
    }
  }

  void run() {
    shared_->origin = sc_core::sc_time_stamp();
    RunContext& context = shared_->context;
    context = {model_options, run_options, at(control::kMemoryWords)};
    std::optional<Waveform> waveform;
    if (run_options.trace) waveform.emplace(*run_options.trace, shared_->arch, context);
    Sequencer sequencer(shared_->arch, *this, context);
    result = sequencer.run(at(control::kCommandsAddress), at(control::kCommandCount));
    activity = sequencer.timeline().activity();
    if (waveform) waveform->finish(result.counters.cycles);
  }

  void reset_parts() {
    progress->dma().reset();
    clear_configuration();
  }

  void submit(const ScheduledTransfer& transfer) override { send(dma, transfer); }
  void advance(Cycles cycle) override { progress->dma().advance(cycle); }
  std::span<const arch::Command> commands() const override { return commands_; }
  void clear_configuration() override { send(array, Clearing{}); }
  LaunchOutcome run_launch(const Launch& launch) override {
    return send(array, Launching{launch}).outcome;
  }

  AcceleratorContext* shared_;
  std::array<std::uint32_t, control::kCyclesHigh / sizeof(std::uint32_t) + 1> registers_{};
  std::vector<arch::Command> commands_;
  sc_core::sc_event start_;
};

}  // namespace model

struct Accelerator::Parts {
  model::AcceleratorContext shared;
  model::SequencerModule sequencer{"sequencer", shared};
  model::DmaModule dma{"dma", shared};
  model::ScratchpadModule scratchpad{"scratchpad", shared};
  model::ArrayModule array{"array", shared};

  Parts(const arch::Architecture& arch, const sc_core::sc_time& period) : shared{arch, period} {}
};

Accelerator::Accelerator(const sc_core::sc_module_name& name, const arch::Architecture& arch,
                         const sc_core::sc_time& clock_period)
    : sc_module(name), parts_(std::make_unique<Parts>(arch, clock_period)) {
  auto& [shared, sequencer, dma, scratchpad, array] = *parts_;
  control.bind(sequencer.control);
  sequencer.done.bind(done);
  sequencer.dma.bind(dma.transfers);
  sequencer.array.bind(array.requests);
  sequencer.progress.bind(dma);
  dma.memory.bind(memory);
  dma.scratchpad.bind(scratchpad.ports);
  dma.commands.bind(sequencer.program);
  dma.configuration.bind(array.requests);
  array.scratchpad.bind(scratchpad.ports);
  array.progress.bind(dma);
}

Accelerator::~Accelerator() = default;

void Accelerator::set_options(ModelOptions model, RunOptions run) {
  parts_->sequencer.model_options = std::move(model);
  parts_->sequencer.run_options = std::move(run);
}

const RunResult& Accelerator::result() const {
  if (parts_->sequencer.error) std::rethrow_exception(parts_->sequencer.error);
  return parts_->sequencer.result;
}

LaunchCounts Accelerator::launch_counts() const { return parts_->shared.context.launches; }

const Activity& Accelerator::activity() const { return parts_->sequencer.activity; }

}  // namespace synapse::sim
