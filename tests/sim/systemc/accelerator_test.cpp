#include "sim/systemc/tlm/accelerator.h"

#include <gmock/gmock.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstring>

#include "images.h"
#include "sim/systemc/tlm/transport.h"

namespace synapse::sim {
namespace {

using sc_core::sc_time;

/// A host, and a memory that takes `latency` to answer and fails at one word.
class FaultyPlatform : public sc_core::sc_module {
 public:
  sc_time last_answer, done_at;
  std::uint32_t status = control::kRunning;

  SC_HAS_PROCESS(FaultyPlatform);
  FaultyPlatform(const sc_core::sc_module_name& name, const arch::Architecture& arch,
                 const arch::Image& image, std::uint64_t bad_word, const sc_time& latency)
      : sc_module(name),
        accelerator_("accelerator", arch, sc_time(1, sc_core::SC_NS)),
        image_(&image),
        words_(image.memory_words),
        bad_word_(bad_word),
        latency_(latency) {
    arch::place_in_memory(image, words_);
    host_.bind(accelerator_.control);
    accelerator_.memory.bind(memory_);
    accelerator_.done.bind(done_);
    memory_.register_b_transport(this, &FaultyPlatform::serve);
    SC_THREAD(run);
  }

  const RunResult& result() const { return accelerator_.result(); }

 private:
  std::uint32_t access(tlm::tlm_command command, std::uint64_t address, std::uint32_t value = 0) {
    tlm::tlm_generic_payload payload;
    describe_access(payload, command, address, {&value, 1});
    sc_time delay;
    host_->b_transport(payload, delay);
    return value;
  }

  void run() {
    access(tlm::TLM_WRITE_COMMAND, control::kCommandsAddress, image_->commands_address);
    access(tlm::TLM_WRITE_COMMAND, control::kCommandCount, image_->commands.size());
    access(tlm::TLM_WRITE_COMMAND, control::kMemoryWords, image_->memory_words);
    access(tlm::TLM_WRITE_COMMAND, control::kStatus, control::kRunning);
    wait(done_.posedge_event());
    done_at = sc_core::sc_time_stamp();
    status = access(tlm::TLM_READ_COMMAND, control::kStatus);
  }

  void serve(tlm::tlm_generic_payload& payload, sc_time& delay) {
    const std::uint64_t word = payload.get_address() / 4;
    std::memcpy(payload.get_data_ptr(), &words_[word], payload.get_data_length());
    payload.set_response_status(word == bad_word_ ? tlm::TLM_GENERIC_ERROR_RESPONSE
                                                  : tlm::TLM_OK_RESPONSE);
    delay += latency_;
    last_answer = sc_core::sc_time_stamp() + delay;
  }

  Accelerator accelerator_;
  tlm_utils::simple_initiator_socket<FaultyPlatform> host_{"host"};
  tlm_utils::simple_target_socket<FaultyPlatform> memory_{"memory"};
  sc_core::sc_signal<bool> done_{"done"};
  const arch::Image* image_;
  std::vector<std::uint32_t> words_;
  std::uint64_t bad_word_;
  sc_time latency_;
};

TEST(Accelerator, AFailedRunIsDoneAfterItsLastBurstAndItsLastCycle) {
  const arch::Architecture arch;
  ImageBuilder builder(arch, 16);
  builder.transfer(arch::CommandKind::Load, 0, 0, 8);
  builder.transfer(arch::CommandKind::Load, 8, 8, 8);
  builder.wait_for_transfers();
  builder.loop(500);
  builder.add(arch::CommandKind::EndLoop);
  const arch::Image image = builder.finish(false);

  // The second load fails, or the boot, or else the program for its lack of a halt.
  for (const std::uint64_t bad_word :
       {std::uint64_t{8}, std::uint64_t{image.commands_address}, ~0UL}) {
    for (const double latency : {1.0, 9000.0}) {
      SCOPED_TRACE(testing::Message() << "word " << bad_word << ", latency " << latency);
      sc_core::sc_simcontext* const outer = sc_core::sc_curr_simcontext;
      {
        sc_core::sc_simcontext simulation;
        sc_core::sc_curr_simcontext = &simulation;
        FaultyPlatform platform("platform", arch, image, bad_word, {latency, sc_core::SC_NS});
        sc_core::sc_start();
        EXPECT_EQ(platform.status, control::kFailed);
        EXPECT_GT(platform.last_answer, sc_core::SC_ZERO_TIME);
        EXPECT_GE(platform.done_at, platform.last_answer);
        EXPECT_GE(platform.done_at, sc_time(platform.result().counters.cycles, sc_core::SC_NS));
      }
      sc_core::sc_curr_simcontext = outer;
    }
  }
}

}  // namespace
}  // namespace synapse::sim
