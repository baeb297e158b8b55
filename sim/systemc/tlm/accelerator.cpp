#include "sim/systemc/tlm/accelerator.h"

#include <algorithm>
#include <exception>

#include "sim/systemc/machine/waveform.h"
#include "sim/systemc/tlm/modules.h"
#include "sim/systemc/tlm/registers.h"

namespace synapse::sim {
namespace model {

class SequencerModule : public sc_core::sc_module, private Datapath {
 public:
  tlm_utils::simple_target_socket<SequencerModule> program{"program"};
  tlm_utils::simple_initiator_socket<SequencerModule> dma{"dma"};
  tlm_utils::simple_initiator_socket<SequencerModule> array{"array"};
  sc_core::sc_port<DmaProgress> progress{"progress"};
  sc_core::sc_out<bool> done{"done"};

  RegisterModule* registers = nullptr;
  ModelOptions model_options;
  RunOptions run_options;
  RunResult result;
  Activity activity;
  std::exception_ptr error;

  SC_HAS_PROCESS(SequencerModule);
  SequencerModule(const sc_core::sc_module_name& name, AcceleratorContext& shared)
      : sc_module(name), shared_(&shared), commands_(shared.arch.program_capacity()) {
    program.register_b_transport(this, &SequencerModule::write_program);
    SC_THREAD(serve);
    set_stack_size(kStackBytes);
  }

 private:
  /// A probe or a poll runs on this stack, and may call into Python.
  static constexpr std::size_t kStackBytes = 8 << 20;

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
      wait(registers->started);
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
      std::uint32_t& cause = shared_->context.cause;
      if (error && cause == 0) cause = rtl::cause_code("aborted");
      // A run that failed has not waited for its bursts.
      const auto end = std::max(shared_->time_of(result.counters.cycles), shared_->last_answer);
      const auto now = sc_core::sc_time_stamp().value();
      if (!shared_->is_aborted) {
        wait(sc_core::sc_time::from_value(std::max<std::uint64_t>(end, now) - now),
             registers->aborted);
      }
      if (shared_->is_aborted && cause == 0) {
        cause = rtl::cause_code("aborted");
        result.failure = kAborted;
      }
      if (cause != 0) reset_parts();
      registers->end_run(result.counters, cause);
      done.write(true);
    }
  }

  void run() {
    shared_->origin = sc_core::sc_time_stamp();
    RunContext& context = shared_->context;
    context = {model_options, run_options, registers->at(control::kMemoryWords)};
    const std::uint32_t count = registers->at(control::kCommandCount);
    if (count == 0 || count > commands_.size())
      context.cause = rtl::cause_code("bad_command_count");
    const std::uint64_t last_byte = shared_->base + 4 * context.memory_words - 1;
    const bool wraps = context.memory_words > 0 && last_byte < shared_->base;
    if (context.cause == 0 && (shared_->base % 4 != 0 || wraps)) {
      context.cause = rtl::cause_code("bad_window");
      result.failure = "fault: the base is no multiple of 4, or the window wraps around";
      return;
    }
    std::optional<Waveform> waveform;
    if (run_options.trace) waveform.emplace(*run_options.trace, shared_->arch, context);
    Sequencer sequencer(shared_->arch, *this, context);
    result = sequencer.run(registers->at(control::kCommandsAddress), count);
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
  std::vector<arch::Command> commands_;
};

}  // namespace model

struct Accelerator::Parts {
  model::AcceleratorContext shared;
  model::RegisterModule registers{"registers", shared};
  model::SequencerModule sequencer{"sequencer", shared};
  model::DmaModule dma{"dma", shared};
  model::ScratchpadModule scratchpad{"scratchpad", shared};
  model::ArrayModule array{"array", shared};

  Parts(const arch::Architecture& arch, const sc_core::sc_time& period) : shared{arch, period} {}
};

Accelerator::Accelerator(const sc_core::sc_module_name& name, const arch::Architecture& arch,
                         const sc_core::sc_time& clock_period)
    : sc_module(name), parts_(std::make_unique<Parts>(arch, clock_period)) {
  auto& [shared, registers, sequencer, dma, scratchpad, array] = *parts_;
  control.bind(registers.control);
  registers.irq.bind(irq);
  sequencer.registers = &registers;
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
