#include "sim/systemc/tlm/accelerator.h"

#include <gmock/gmock.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstring>
#include <functional>
#include <tuple>

#include "arch/identity.h"
#include "images.h"
#include "sim/systemc/tlm/transport.h"

namespace synapse::sim {
namespace {

using rtl::cause_code;
using rtl::register_offset;
using sc_core::sc_time;

constexpr std::uint64_t kNoWord = ~0UL;

/// A host that runs a script, and a memory that takes `latency` to answer and fails at one word.
class Platform : public sc_core::sc_module {
 public:
  std::uint64_t base = 0;
  std::uint64_t bad_word = kNoWord;
  tlm::tlm_response_status error = tlm::TLM_GENERIC_ERROR_RESPONSE;
  sc_time latency{1, sc_core::SC_NS};
  sc_time last_answer;
  sc_core::sc_signal<bool> done{"done"}, irq{"irq"};
  tlm::tlm_response_status response = tlm::TLM_INCOMPLETE_RESPONSE;  ///< To the latest access.

  /// The script runs as a thread, and must reach its end.
  static void simulate(const arch::Image& image, const std::function<void(Platform&)>& script) {
    sc_core::sc_simcontext* const outer = sc_core::sc_curr_simcontext;
    {
      sc_core::sc_simcontext simulation;
      sc_core::sc_curr_simcontext = &simulation;
      const Platform platform("platform", image, script);
      sc_core::sc_start();
      EXPECT_TRUE(platform.has_ended_);
    }
    sc_core::sc_curr_simcontext = outer;
  }

  const RunResult& result() const { return accelerator_.result(); }

  std::uint32_t read(std::uint64_t offset) { return access(tlm::TLM_READ_COMMAND, offset, 0); }
  void write(std::uint64_t offset, std::uint32_t value) {
    access(tlm::TLM_WRITE_COMMAND, offset, value);
  }

  void start() {
    write(control::kCommandsAddress, image_->commands_address);
    write(control::kCommandCount, image_->commands.size());
    write(control::kMemoryWords, image_->memory_words);
    write(register_offset("base_low"), base);
    write(register_offset("base_high"), base >> 32);
    write(control::kStatus, control::kRunning);
  }

  /// Returns the cause.
  std::uint32_t finish() {
    sc_core::wait(done.posedge_event());
    return read(register_offset("cause"));
  }

 private:
  SC_HAS_PROCESS(Platform);
  Platform(const sc_core::sc_module_name& name, const arch::Image& image,
           std::function<void(Platform&)> script)
      : sc_module(name),
        accelerator_("accelerator", arch::Architecture(), sc_time(1, sc_core::SC_NS)),
        image_(&image),
        words_(image.memory_words),
        script_(std::move(script)) {
    arch::place_in_memory(image, words_);
    host_.bind(accelerator_.control);
    accelerator_.memory.bind(memory_);
    accelerator_.done.bind(done);
    accelerator_.irq.bind(irq);
    memory_.register_b_transport(this, &Platform::serve);
    SC_THREAD(run);
  }

  std::uint32_t access(tlm::tlm_command command, std::uint64_t offset, std::uint32_t value) {
    tlm::tlm_generic_payload payload;
    describe_access(payload, command, offset, {&value, 1});
    sc_time delay;
    host_->b_transport(payload, delay);
    response = payload.get_response_status();
    return value;
  }

  void run() {
    script_(*this);
    has_ended_ = true;
  }

  void serve(tlm::tlm_generic_payload& payload, sc_time& delay) {
    const std::uint64_t word = (payload.get_address() - base) / 4;
    if (payload.is_read()) {
      std::memcpy(payload.get_data_ptr(), &words_.at(word), payload.get_data_length());
    }
    payload.set_response_status(word == bad_word ? error : tlm::TLM_OK_RESPONSE);
    delay += latency;
    last_answer = sc_core::sc_time_stamp() + delay;
  }

  Accelerator accelerator_;
  tlm_utils::simple_initiator_socket<Platform> host_{"host"};
  tlm_utils::simple_target_socket<Platform> memory_{"memory"};
  const arch::Image* image_;
  std::vector<std::uint32_t> words_;
  std::function<void(Platform&)> script_;
  bool has_ended_ = false;
};

/// Loads words 0 and 8, stores word 4, and idles.
arch::Image transfers_and_a_loop(bool halts) {
  const arch::Architecture arch;
  ImageBuilder builder(arch, 16);
  builder.transfer(arch::CommandKind::Load, 0, 0, 8);
  builder.transfer(arch::CommandKind::Load, 8, 8, 8);
  builder.transfer(arch::CommandKind::Store, 4, 0, 2);
  builder.wait_for_transfers();
  builder.loop(500);
  builder.add(arch::CommandKind::EndLoop);
  return builder.finish(halts);
}

TEST(Accelerator, AFailedRunIsDoneAfterItsLastBurstAndItsLastCycle) {
  const arch::Image image = transfers_and_a_loop(true);
  // The second load fails, or the boot, or else the program for its lack of a halt.
  for (const std::uint64_t bad_word :
       {std::uint64_t{8}, std::uint64_t{image.commands_address}, kNoWord}) {
    for (const double latency : {1.0, 9000.0}) {
      SCOPED_TRACE(testing::Message() << "word " << bad_word << ", latency " << latency);
      Platform::simulate(transfers_and_a_loop(bad_word != kNoWord), [&](Platform& soc) {
        soc.bad_word = bad_word;
        soc.latency = {latency, sc_core::SC_NS};
        soc.start();
        EXPECT_EQ(soc.finish(), bad_word == kNoWord ? cause_code("past_the_end")
                                                    : cause_code("read_slave_error"));
        EXPECT_EQ(soc.read(control::kStatus), control::kFailed);
        EXPECT_GT(soc.last_answer, sc_core::SC_ZERO_TIME);
        EXPECT_GE(sc_core::sc_time_stamp(), soc.last_answer);
        EXPECT_GE(sc_core::sc_time_stamp(), sc_time(soc.result().counters.cycles, sc_core::SC_NS));
      });
    }
  }
}

TEST(Accelerator, RunsAtAnyBaseAndRaisesItsInterrupt) {
  Platform::simulate(transfers_and_a_loop(true), [](Platform& soc) {
    EXPECT_EQ(soc.read(register_offset("version")), 0x53594e01U);
    EXPECT_EQ(soc.read(register_offset("hardware")), arch::hardware_id(arch::Architecture()));
    soc.read(0x60);
    EXPECT_EQ(soc.response, tlm::TLM_ADDRESS_ERROR_RESPONSE);
    soc.base = 0x3'0000'0ff4;
    soc.start();
    soc.write(register_offset("base_low"), 0);
    EXPECT_EQ(soc.response, tlm::TLM_COMMAND_ERROR_RESPONSE);
    EXPECT_EQ(soc.finish(), 0U);
    EXPECT_EQ(soc.read(register_offset("read_bytes")), 64U);
    EXPECT_EQ(soc.read(register_offset("write_bytes")), 8U);
    EXPECT_EQ(soc.read(control::kCyclesLow), soc.result().counters.cycles);
    for (const auto& [offset, level] : {std::pair{register_offset("abort"), false},
                                        {register_offset("interrupt_enable"), true},
                                        {register_offset("interrupt_pending"), false}}) {
      soc.write(offset, 1);
      sc_core::wait(1, sc_core::SC_NS);
      EXPECT_EQ(soc.irq.read(), level);
    }
  });
}

TEST(Accelerator, EachFailureHasItsCauseAndTheNextRunWorks) {
  Platform::simulate(transfers_and_a_loop(true), [](Platform& soc) {
    soc.start();
    sc_core::wait(300, sc_core::SC_NS);
    soc.write(register_offset("abort"), 1);
    EXPECT_EQ(soc.finish(), cause_code("aborted"));
    EXPECT_EQ(sc_core::sc_time_stamp(), sc_time(300, sc_core::SC_NS));

    soc.bad_word = 4;
    soc.error = tlm::TLM_ADDRESS_ERROR_RESPONSE;
    soc.start();
    EXPECT_EQ(soc.finish(), cause_code("write_decode_error"));
    soc.bad_word = kNoWord;

    for (const auto& [offset, value, cause] :
         {std::tuple{control::kMemoryWords, 16U, cause_code("outside_window")},
          {register_offset("base_low"), 2U, cause_code("bad_window")},
          {control::kCommandCount, 0U, cause_code("bad_command_count")}}) {
      soc.write(offset, value);
      soc.write(control::kStatus, control::kRunning);
      EXPECT_EQ(soc.finish(), cause);
    }
    soc.start();
    EXPECT_EQ(soc.finish(), 0U);
    EXPECT_EQ(soc.read(control::kStatus), control::kIdle);
  });
}

}  // namespace
}  // namespace synapse::sim
