#include "sim/soc/axi_memory.h"

#include <algorithm>

#include "sim/strobes.h"

namespace synapse::sim {
namespace {

constexpr std::uint8_t kOkay = 0;
constexpr std::uint8_t kDecodeError = 3;

}  // namespace

void AxiMemory::serve(Cycles cycle) {
  respond(cycle);
  take_address(pins_.ar, false);
  take_address(pins_.aw, true);
  *pins_.wready = 0;
  if (bursts_.empty()) credit_ = 0;
  if (bursts_.empty() || (bursts_.front().writes && *pins_.wvalid == 0)) return;

  Burst& burst = bursts_.front();
  const std::uint32_t end = (burst.address | (burst.beat_bytes - 1)) + 1;
  const std::uint32_t bytes = end - burst.address;
  credit_ += timing_.bytes_per_cycle;
  if (credit_ < bytes) return;
  credit_ = std::min<std::int64_t>(credit_ - bytes, timing_.bytes_per_cycle);
  move_beat(burst, end, cycle);
  if (burst.beats == 0) bursts_.pop_front();
}

void AxiMemory::respond(Cycles cycle) {
  *pins_.bvalid = !writes_.empty() && writes_.front().due <= cycle ? 1 : 0;
  if (*pins_.bvalid != 0) {
    *pins_.bresp = writes_.front().fails ? kDecodeError : kOkay;
    writes_.pop_front();
  }
  *pins_.rvalid = !reads_.empty() && reads_.front().due <= cycle ? 1 : 0;
  if (*pins_.rvalid == 0) return;
  const Response& read = reads_.front();
  std::ranges::copy(read.words, pins_.rdata);
  *pins_.rresp = read.fails ? kDecodeError : kOkay;
  *pins_.rlast = read.is_last ? 1 : 0;
  if (*pins_.rready != 0) reads_.pop_front();
}

void AxiMemory::take_address(const AddressPins& pins, bool writes) {
  if (*pins.valid != 0)
    bursts_.push_back({*pins.address, *pins.length + 1, 1U << *pins.size, writes});
}

void AxiMemory::move_beat(Burst& burst, std::uint32_t end, Cycles cycle) {
  // The writes are always as wide as the bus.
  const std::uint32_t bus_bytes = 1U << *pins_.aw.size;
  Response response{.due = cycle + 1 + timing_.latency, .is_last = --burst.beats == 0};
  for (; burst.address != end; burst.address += 4) {
    const std::uint32_t lane = burst.address % bus_bytes / 4;
    const unsigned strobes = pins_.wstrb[lane / 8] >> lane % 8 * 4 & 0xf;
    if (burst.writes && strobes == 0) continue;
    std::uint32_t* word = word_at_(burst.address);
    if (word == nullptr) {
      burst.fails = true;
    } else if (burst.writes) {
      write_bytes(*word, pins_.wdata[lane], strobes);
    } else {
      response.words[lane] = *word;
    }
  }
  response.fails = burst.fails;
  *pins_.wready = burst.writes ? 1 : 0;
  if (!burst.writes) reads_.push_back(response);
  if (burst.writes && response.is_last) writes_.push_back(response);
}

}  // namespace synapse::sim
