#include "sim/systemc/array/access_analysis.h"

#include <algorithm>
#include <unordered_map>

#include "sim/systemc/array/stream_spans.h"
#include "support/error.h"

namespace synapse::sim::model {
namespace {

constexpr std::size_t kMaxSurveys = 1024;

/// When a stream touches a cell that another one stores.
enum class Sharing : std::uint8_t { None, BeforeStores, AfterStores };

/// Numbers the places in a bank that accesses must share to matter to each other: the elements, if
/// all the streams in doubt have one size, and otherwise the words.
class Grain {
 public:
  Grain(const ArrayProgram& program, std::span<const int> streams) {
    const auto size = [&](int number) {
      return log2_parts(program.streams[number].descriptor.banks.element);
    };
    const auto is_like_first = [&](int number) { return size(number) == size(streams[0]); };
    if (!streams.empty() && std::ranges::all_of(streams, is_like_first))
      log2_parts_ = size(streams[0]);
  }
  std::uint64_t operator()(Cell cell) const {
    return (std::uint64_t{cell.row} * sizeof(std::uint32_t) + cell.byte) >> (2 - log2_parts_);
  }

 private:
  int log2_parts_ = 0;
};

/// Finds how near two accesses of a cell come that a batch would do in the wrong order.
class HazardMeter {
 public:
  HazardMeter(const ArrayProgram& program, Grain grain) : program_(&program), grain_(grain) {}

  /// Stores go first, so that a load in the same step counts as too near.
  void add_step(std::span<const Request> requests, std::uint64_t wave) {
    for (const Request& request : requests) {
      if (!program_->streams[request.stream].stores()) continue;
      const auto [last, fresh] = last_stores_.try_emplace(key(request.cell));
      if (!fresh && last->second.stream > request.stream) meet(last->second, wave);
      last->second = {wave, request.stream};
    }
    for (const Request& request : requests) {
      if (program_->streams[request.stream].stores()) continue;
      const auto last = last_stores_.find(key(request.cell));
      if (last != last_stores_.end()) meet(last->second, wave);
    }
  }
  std::uint64_t distance() const { return distance_; }

 private:
  struct Store {
    std::uint64_t wave = 0;
    int stream = 0;
  };
  std::uint64_t key(Cell cell) const { return grain_(cell) * arch::kMaxBanks + cell.bank; }
  void meet(Store store, std::uint64_t wave) { distance_ = std::min(distance_, wave - store.wave); }

  const ArrayProgram* program_;
  Grain grain_;
  std::unordered_map<std::uint64_t, Store> last_stores_;
  std::uint64_t distance_ = LaunchAccesses{}.safe_waves;
};

/// Each question gets a coarse answer from the footprints first, and a closer look only at the
/// streams that those leave in doubt.
class AccessPass {
 public:
  AccessPass(const arch::Architecture& arch, const ArrayProgram& program, const Launch& launch,
             RunContext& context)
      : arch_(arch),
        layout_(arch),
        program_(program),
        streams_(program.streams),
        launch_(launch),
        context_(context),
        bounds_(counter_bounds(launch)),
        cost_{count_iterations(launch, context)} {
    for (const Stream& stream : streams_) footprints_.push_back(trace(stream));
  }

  LaunchCost cost() {
    const std::vector<int> readers = suspects([&](int a, int b) { return may_meet(a, b, false); });
    const std::vector<int> writers = suspects([&](int a, int b) { return may_meet(a, b, true); });
    for (const Stream& stream : streams_) {
      if (stream.indexed && stream.meets_float_sums) refuse(stream, "an f32 sum at its cell");
    }
    if (program_.shares_contexts || program_.waits_for_sums) return simulate([](auto&&...) {});
    LaunchCost cost = cost_;
    for (int slot = 0; slot < launch_.ii; ++slot) {
      cost.stalls += count_stalls({in_slot(readers, slot), in_slot(writers, slot)});
    }
    return cost;
  }

  /// The banks at whose write port, or read port, the launch makes requests.
  std::bitset<arch::kMaxBanks> banks(bool writing) const {
    std::bitset<arch::kMaxBanks> all;
    for (std::size_t i = 0; i < streams_.size(); ++i) {
      if (uses_port(streams_[i], writing)) all |= footprints_[i].banks;
    }
    return all;
  }

  LaunchCost cost_with_rivals() const {
    for (const ScheduledTransfer& transfer : launch_.rivals) {
      const Footprint moved = transfer.footprint(layout_);
      for (std::size_t i = 0; i < streams_.size(); ++i) {
        if (has_unknown_bank(streams_[i]) && uses_port(streams_[i], moved.writes) &&
            (footprints_[i].banks & moved.banks).any()) {
          refuse(streams_[i], "the DMA at a bank");
        }
      }
    }
    return simulate([](auto&&...) {}, launch_.rivals);
  }

  LaunchAccesses finish(const LaunchCost& cost) && {
    const std::vector<int> racing =
        suspects([&](int a, int b) { return footprints_[a].races(footprints_[b]); });
    const Grain grain(program_, racing);
    const Sharing sharing = find_sharing(racing, grain);
    HazardMeter meter(program_, grain);
    if (sharing == Sharing::AfterStores) {
      simulate([&](auto requests, std::uint64_t wave) { meter.add_step(requests, wave); });
    }
    return {cost, meter.distance(), sharing == Sharing::None, std::move(footprints_)};
  }

 private:
  static bool uses_port(const Stream& stream, bool writing) {
    return writing ? stream.stores() : stream.reads();
  }
  static bool has_unknown_bank(const Stream& stream) {
    return stream.indexed && stream.descriptor.banks.log2_size != 0;
  }
  [[noreturn]] void refuse(const Stream& stream, std::string_view other) const {
    const arch::Coord at = arch_.tile(stream.tile).at;
    throw DependsOnData(
        fmt::format("an indexed stream of tile ({},{}) may meet {}", at.x, at.y, other));
  }

  /// Visits each span of the launch, with its first wave.
  template <typename Visit>
  void for_each_span(const Stream& stream, Visit visit) const {
    SpanCursor cursor(stream, launch_, bounds_);
    for (std::uint64_t wave = 0, end = cost_.waves(launch_); wave != end;) {
      const std::uint32_t waves = std::min<std::uint64_t>(end - wave, 1 << 20);
      cursor.take(waves, [&](const StreamSpan& span) { visit(span.stripe, wave + span.first); });
      wave += waves;
      context_.spend(waves);
    }
  }

  /// Also counts the stream's accesses.
  Footprint trace(const Stream& stream) {
    Footprint footprint{.group = stream.descriptor.banks, .writes = stream.stores()};
    if (stream.counts) return footprint;
    if (stream.indexed || program_.shares_contexts) layout_.cover_banks(footprint);
    for_each_span(stream, [&](const Stripe& stripe, std::uint64_t /*wave*/) {
      layout_.cover(footprint, stripe);
      if (stream.reads()) cost_.reads += stripe.count;
      if (stream.stores()) cost_.writes += stripe.count;
    });
    return footprint;
  }

  /// The streams that are in some pair that passes the test.
  template <typename Test>
  std::vector<int> suspects(Test test) const {
    std::vector<bool> marks(streams_.size());
    for (int a = 0; a < std::ssize(streams_); ++a) {
      for (int b = 0; b < a; ++b) {
        if (test(a, b)) marks[a] = marks[b] = true;
      }
    }
    std::vector<int> numbers;
    for (int number = 0; number < std::ssize(marks); ++number) {
      if (marks[number]) numbers.push_back(number);
    }
    return numbers;
  }

  /// Whether both may want the write port, or the read port, of one bank in one step.
  bool may_meet(int a, int b, bool writing) const {
    const Stream& one = streams_[a];
    const Stream& other = streams_[b];
    if (one.slot != other.slot || !uses_port(one, writing) || !uses_port(other, writing) ||
        (footprints_[a].banks & footprints_[b].banks).none()) {
      return false;
    }
    for (const Stream* stream : {&one, &other}) {
      if (has_unknown_bank(*stream)) refuse(*stream, "another stream at a bank");
    }
    return true;
  }

  std::vector<SpanCursor> in_slot(const std::vector<int>& numbers, int slot) const {
    std::vector<SpanCursor> cursors;
    for (int number : numbers) {
      if (streams_[number].slot == slot) cursors.emplace_back(streams_[number], launch_, bounds_);
    }
    return cursors;
  }

  /// A step has as many rounds as its busiest port has users.
  Cycles count_stalls(std::array<std::vector<SpanCursor>, 2> by_port) const {
    if (by_port[0].empty() && by_port[1].empty()) return 0;
    const BankLayout layout = layout_;
    const std::uint32_t chunk = std::max(64, 16384 / layout.banks());
    std::vector<std::uint16_t> users;
    std::vector<std::uint16_t> waits;
    Cycles stalls = 0;
    for (std::uint64_t left = cost_.waves(launch_); left != 0;) {
      const std::uint32_t waves = std::min<std::uint64_t>(left, chunk);
      waits.assign(waves, 0);
      for (std::vector<SpanCursor>& cursors : by_port) {
        if (!cursors.empty()) users.assign(waves * layout.banks(), 0);
        for (SpanCursor& cursor : cursors) {
          cursor.take(waves, [&](const StreamSpan& span) {
            auto [group, address, stride, count] = span.stripe;
            for (std::size_t wave = span.first; count-- != 0; ++wave, address += stride) {
              const int ahead = users[wave * layout.banks() + layout.locate(group, address).bank]++;
              if (ahead > waits[wave]) waits[wave] = ahead;
            }
          });
        }
        context_.spend(waves * cursors.size());
      }
      for (int wait : waits) stalls += wait;
      left -= waves;
    }
    return stalls;
  }

  Sharing find_sharing(const std::vector<int>& numbers, Grain grain) const {
    std::uint32_t first_row = layout_.rows();
    std::uint32_t last_row = 0;
    for (int number : numbers) {
      if (!streams_[number].stores()) continue;
      first_row = std::min(first_row, footprints_[number].first_row());
      last_row = std::max(last_row, footprints_[number].last_row());
    }
    if (first_row >= layout_.rows()) return Sharing::None;
    const std::uint32_t rows = std::min(last_row, layout_.rows() - 1) - first_row + 1;

    struct FirstStore {
      std::uint32_t wave = ~0U;  ///< It saturates, which errs toward sharing.
      int stream = -1;
    };
    std::vector<FirstStore> cells(grain({.row = rows}) * layout_.banks());
    Sharing sharing = Sharing::None;
    for (const bool stores : {true, false}) {
      for (int number : numbers) {
        if (streams_[number].stores() != stores) continue;
        for_each_span(streams_[number], [&](Stripe stripe, std::uint64_t wave) {
          for (; stripe.count-- != 0; ++wave, stripe.address += stripe.stride) {
            const auto [bank, row, byte] = layout_.locate(stripe.group, stripe.address);
            if (row - first_row >= rows) continue;
            FirstStore& first =
                cells[grain({bank, row - first_row, byte}) * layout_.banks() + bank];
            if (first.stream >= 0 && first.stream != number) {
              const bool after = stores || wave >= first.wave;
              sharing = std::max(sharing, after ? Sharing::AfterStores : Sharing::BeforeStores);
            } else if (first.stream < 0 && stores) {
              first = {static_cast<std::uint32_t>(std::min<std::uint64_t>(wave, ~0U)), number};
            }
          }
        });
      }
    }
    return sharing;
  }

  /// Runs the streams step by step, without the tiles.
  template <typename Visit>
  LaunchCost simulate(Visit visit_step, std::span<const ScheduledTransfer> rivals = {}) const {
    LaunchCost cost{cost_.iterations};
    StepHistory history(launch_, arch_.stages());
    StreamPorts ports(program_, launch_, layout_, rivals);
    const int count = static_cast<int>(streams_.size());
    for (std::uint64_t wave = 0; wave < cost.waves(launch_); ++wave) {
      history.start_wave();
      for (int slot = 0, number = 0; slot < launch_.ii; ++slot) {
        for (; number < count && streams_[number].slot == slot; ++number)
          ports.advance(number, history, 0);
        ports.arbitrate(cost);
        visit_step(ports.requests(), wave);
        ports.end_step();
      }
      context_.spend(4 * count);
    }
    return cost;
  }

  const arch::Architecture& arch_;
  BankLayout layout_;
  const ArrayProgram& program_;
  const std::vector<Stream>& streams_;
  const Launch& launch_;
  RunContext& context_;
  LevelValues bounds_;
  LaunchCost cost_;  ///< Without stalls.
  std::vector<Footprint> footprints_;
};

template <typename Map, typename Make>
const auto& remember(Map& known, typename Map::key_type key, Make make) {
  if (const auto found = known.find(key); found != known.end()) return found->second;
  if (known.size() >= kMaxSurveys) known.clear();
  return known.emplace(std::move(key), make()).first->second;
}

}  // namespace

std::vector<std::uint32_t> launch_shape(const ArrayProgram& program, const Launch& launch,
                                        bool rows) {
  std::vector<std::uint32_t> shape(launch.extents.begin(), launch.extents.end());
  for (const LevelValues& slopes : launch.slopes) {
    shape.insert(shape.end(), slopes.begin(), slopes.end());
  }
  shape.push_back(launch.drain);
  const LevelValues bounds = counter_bounds(launch);
  for (const Stream& stream : program.streams) {
    if (stream.counts) continue;
    const arch::StreamDescriptor& descriptor = stream.descriptor;
    const std::uint32_t start = launch.start_value(descriptor.address);
    shape.push_back(rows || stream.meets_float_sums ? start
                                                    : start % (1U << descriptor.banks.log2_size));
    for (int number = 0; number < arch::kStreamRanges; ++number) {
      const arch::StreamRange& range = descriptor.ranges[number];
      if (range.value.parameter == 0 || stream.chooses_update(number)) continue;
      const auto holds = program.shares_contexts ? RangeBounds::Holds::Sometimes
                                                 : bound_range(range, launch, bounds).holds;
      shape.push_back(static_cast<std::uint32_t>(holds));
      if (holds == RangeBounds::Holds::Sometimes) shape.push_back(launch.start_value(range.value));
    }
  }
  return shape;
}

const AccessAnalyzer::Unrivalled& AccessAnalyzer::unrivalled(
    const std::shared_ptr<const ArrayProgram>& program, const Launch& launch, RunContext& context) {
  return remember(costs_, {program, launch_shape(*program, launch)}, [&] {
    AccessPass pass(*arch_, *program, launch, context);
    return Unrivalled{pass.cost(), pass.banks(false), pass.banks(true)};
  });
}

LaunchCost AccessAnalyzer::cost(const std::shared_ptr<const ArrayProgram>& program,
                                const Launch& launch, RunContext& context) {
  const Unrivalled& alone = unrivalled(program, launch, context);
  const bool is_rivalled =
      std::ranges::any_of(launch.rivals, [&](const ScheduledTransfer& transfer) {
        const Footprint moved = transfer.footprint(BankLayout(*arch_));
        return transfer.effective(0, 0) < alone.cost.end(launch) &&
               (moved.banks & (moved.writes ? alone.writes : alone.reads)).any();
      });
  return is_rivalled ? AccessPass(*arch_, *program, launch, context).cost_with_rivals()
                     : alone.cost;
}

const LaunchAccesses& AccessAnalyzer::survey(const std::shared_ptr<const ArrayProgram>& program,
                                             const Launch& launch, RunContext& context) {
  return remember(accesses_, {program, launch_shape(*program, launch, true)}, [&] {
    return AccessPass(*arch_, *program, launch, context)
        .finish(unrivalled(program, launch, context).cost);
  });
}

}  // namespace synapse::sim::model
