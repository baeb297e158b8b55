#pragma once

#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/systemc/array/array.h"
#include "sim/systemc/tlm/transport.h"

// The modules that the sequencer drives. Each is a shell around a plain class. Their own sockets
// carry a message as an extension: a whole transfer, launch or set of packets.
namespace synapse::sim::model {

template <typename Body>
struct Message : tlm::tlm_extension<Message<Body>> {
  Body body;

  explicit Message(Body body) : body(std::move(body)) {}
  tlm::tlm_extension_base* clone() const override {
    return std::make_unique<Message>(body).release();
  }
  void copy_from(const tlm::tlm_extension_base& other) override {
    body = static_cast<const Message&>(other).body;
  }
};

/// Returns the body as the target left it.
template <typename Body, typename Socket>
Body send(Socket& socket, Body body) {
  Message<Body> message(std::move(body));
  tlm::tlm_generic_payload payload;
  sc_core::sc_time delay;
  payload.set_extension(&message);
  try {
    socket->b_transport(payload, delay);
  } catch (...) {
    payload.clear_extension(&message);
    throw;
  }
  payload.clear_extension(&message);
  return std::move(message.body);
}

/// Null unless the payload carries such a body.
template <typename Body>
Body* receive(tlm::tlm_generic_payload& payload) {
  auto* message = payload.get_extension<Message<Body>>();
  if (message == nullptr) return nullptr;
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  return &message->body;
}

struct CommandWords {
  std::uint32_t first = 0;
  std::span<const std::uint32_t> words;
};
struct Packets {
  std::span<const std::uint32_t> words;
};
struct Binding {
  std::uint32_t header = 0;
  std::uint32_t value = 0;
};
struct Clearing {};
struct Launching {
  Launch launch;
  LaunchOutcome outcome;
};

inline constexpr const char* kAborted = "the host aborted the run";

/// What the parts of one CGRA share.
struct AcceleratorContext {
  arch::Architecture arch;
  sc_core::sc_time period;
  RunContext context;
  sc_core::sc_time origin;        ///< Of cycle 0; a slow memory moves it on.
  std::uint64_t last_answer = 0;  ///< When main memory last answers, in `time_of`'s units.
  std::uint64_t base = 0;         ///< The byte address of the image's word 0.
  bool is_aborted = false;

  /// In units of the time resolution, which spares the costly making of an `sc_time`.
  std::uint64_t time_of(Cycles cycle) const { return origin.value() + cycle * period.value(); }
  sc_core::sc_time delay_until(Cycles cycle) const {
    const std::uint64_t now = sc_core::sc_time_stamp().value();
    return sc_core::sc_time::from_value(std::max(time_of(cycle), now) - now);
  }
};

/// Grants the array and the DMA direct access: a launch counts its own waits for the DMA.
class ScratchpadModule : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_target_socket<ScratchpadModule> ports{"ports"};

  ScratchpadModule(const sc_core::sc_module_name& name, const AcceleratorContext& shared)
      : sc_module(name), cells_(BankLayout::by_rows(shared.arch).cells()) {
    ports.register_get_direct_mem_ptr(this, &ScratchpadModule::grant);
  }

  template <typename Socket>
  static Scratchpad map(Socket& socket, const AcceleratorContext& shared) {
    tlm::tlm_generic_payload payload;
    tlm::tlm_dmi region;
    socket->get_direct_mem_ptr(payload, region);
    return {BankLayout::by_rows(shared.arch),
            reinterpret_cast<std::uint32_t*>(region.get_dmi_ptr())};
  }

 private:
  bool grant(int /*port*/, tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& region) {
    region.set_dmi_ptr(reinterpret_cast<unsigned char*>(cells_.data()));
    region.set_start_address(0);
    region.set_end_address(std::span(cells_).size_bytes() - 1);
    region.allow_read_write();
    return true;
  }

  std::vector<std::uint32_t> cells_;
};

/// The DMA moves data lazily. Whoever is about to look at that data first has it catch up.
struct DmaProgress : virtual sc_core::sc_interface {
  virtual Dma& dma() = 0;
};

class DmaModule : public sc_core::sc_module, public DmaProgress, private DmaTargets {
 public:
  tlm_utils::simple_target_socket<DmaModule> transfers{"transfers"};
  tlm_utils::simple_initiator_socket<DmaModule> memory{"memory"};
  tlm_utils::simple_initiator_socket<DmaModule> scratchpad{"scratchpad"};
  tlm_utils::simple_initiator_socket<DmaModule> commands{"commands"};
  tlm_utils::simple_initiator_socket<DmaModule> configuration{"configuration"};

  DmaModule(const sc_core::sc_module_name& name, AcceleratorContext& shared)
      : sc_module(name), shared_(&shared) {
    transfers.register_b_transport(this, &DmaModule::submit);
  }

  Dma& dma() override { return *dma_; }

 private:
  void start_of_simulation() override {
    dma_.emplace(static_cast<DmaTargets&>(*this), ScratchpadModule::map(scratchpad, *shared_),
                 shared_->context);
  }

  void submit(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    const ScheduledTransfer& transfer = *receive<ScheduledTransfer>(payload);
    dma_->submit(transfer);
    delay = shared_->delay_until(transfer.complete());
  }

  std::uint32_t bus_error() const {
    using rtl::cause_code;
    if (burst_.get_response_status() == tlm::TLM_ADDRESS_ERROR_RESPONSE) {
      return burst_.is_write() ? cause_code("write_decode_error") : cause_code("read_decode_error");
    }
    return burst_.is_write() ? cause_code("write_slave_error") : cause_code("read_slave_error");
  }

  void access_main_memory(const Burst& burst) override {
    if (shared_->is_aborted) throw RunFailure(kAborted);
    describe_bytes(
        burst_, burst.writes ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND,
        shared_->base + std::uint64_t{burst.address} * sizeof(std::uint32_t) + burst.skipped_before,
        burst.bytes());
    sc_core::sc_time delay = shared_->delay_until(burst.offered);
    memory->b_transport(burst_, delay);
    const std::uint64_t answered = (sc_core::sc_time_stamp() + delay).value();
    shared_->last_answer = std::max(shared_->last_answer, answered);
    if (burst_.is_response_error()) {
      throw RunFailure(bus_error(), fmt::format("fault: main memory answered {} at word {}",
                                                burst_.get_response_string(), burst.address));
    }
    const std::uint64_t expected = shared_->time_of(burst.answered);
    if (answered > expected) shared_->origin += sc_core::sc_time::from_value(answered - expected);
  }
  void write_commands(std::uint32_t first_word, std::span<std::uint32_t> words) override {
    send(commands, CommandWords{first_word, words});
  }
  void write_packets(std::span<std::uint32_t> packets) override {
    send(configuration, Packets{packets});
  }
  void bind(std::uint32_t header, std::uint32_t value) override {
    send(configuration, Binding{header, value});
  }

  AcceleratorContext* shared_;
  std::optional<Dma> dma_;
  tlm::tlm_generic_payload burst_;
};

class ArrayModule : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_target_socket<ArrayModule> requests{"requests"};
  tlm_utils::simple_initiator_socket<ArrayModule> scratchpad{"scratchpad"};
  sc_core::sc_port<DmaProgress> progress{"progress"};

  ArrayModule(const sc_core::sc_module_name& name, AcceleratorContext& shared)
      : sc_module(name), shared_(&shared), array_(shared.arch) {
    requests.register_b_transport(this, &ArrayModule::serve);
  }

 private:
  void serve(int /*port*/, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    if (auto* launching = receive<Launching>(payload)) {
      launching->outcome = array_.run(
          launching->launch,
          {ScratchpadModule::map(scratchpad, *shared_), progress->dma(), shared_->context});
      delay = shared_->delay_until(launching->outcome.cost.end(launching->launch));
    } else if (const auto* packets = receive<Packets>(payload)) {
      array_.configuration().write(packets->words);
    } else if (const auto* binding = receive<Binding>(payload)) {
      array_.configuration().bind(binding->header, binding->value);
    } else if (receive<Clearing>(payload) != nullptr) {
      array_.configuration().clear();
    }
  }

  AcceleratorContext* shared_;
  Array array_;
};

}  // namespace synapse::sim::model
