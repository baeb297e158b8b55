#include "sim/systemc/array/access_analysis.h"

#include <algorithm>
#include <numeric>

#include "sim/systemc/array/sharing.h"
#include "sim/systemc/array/stall_counter.h"
#include "support/error.h"

namespace synapse::sim::model {
namespace {

constexpr std::size_t kMaxSurveys = 1024;
constexpr Cycles kWholeLaunch = ~Cycles{0};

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
    footprints_.reserve(streams_.size());
    std::vector<int> firsts;
    for (const Stream& stream : streams_) {
      const auto kin =
          std::ranges::find_if(firsts, [&](int first) { return is_kin(streams_[first], stream); });
      if (kin != firsts.end()) {
        trace_like(stream, *kin);
      } else {
        firsts.push_back(static_cast<int>(footprints_.size()));
        trace(stream);
      }
      if (stream.reads()) cost_.reads += traffic_.back().accesses;
      if (stream.stores()) cost_.writes += traffic_.back().accesses;
    }
  }

  LaunchCost cost() const {
    const std::vector<int> readers = meeting(false);
    const std::vector<int> writers = meeting(true);
    for (const Stream& stream : streams_) {
      if (stream.indexed && stream.meets_float_sums) refuse(stream, "an f32 sum at its cell");
    }
    if (program_.shares_contexts)
      return simulate(all_streams(), {}, kWholeLaunch, [](auto&&...) {});
    if (std::vector<int> waiting = waiting_for_sums(); !waiting.empty())
      return with_stalls_of(joined({std::move(waiting), readers, writers}), {}, kWholeLaunch);
    LaunchCost cost = cost_;
    if (readers.empty() && writers.empty()) return cost;
    StallCounter counter(launch_, layout_);
    for (int number : readers) counter.add(streams_[number], false);
    for (int number : writers) counter.add(streams_[number], true);
    for (std::uint64_t left = cost_.waves(launch_); left != 0;) {
      const std::uint32_t waves = std::min<std::uint64_t>(left, 1 << 14);
      cost.stalls += counter.count(waves);
      context_.spend(waves * (readers.size() + writers.size()));
      left -= waves;
    }
    return cost;
  }

  /// The banks at whose write port, or read port, the launch makes requests.
  std::bitset<arch::kMaxBanks> banks(bool writing) const {
    std::bitset<arch::kMaxBanks> all;
    for (std::size_t i = 0; i < streams_.size(); ++i) {
      if (streams_[i].uses_port(writing)) all |= footprints_[i].banks;
    }
    return all;
  }

  LaunchCost cost_with_rivals(const LaunchCost& alone) const {
    std::vector<int> rivalled;
    Cycles last_beat = 0;
    for (const ScheduledTransfer& transfer : launch_.rivals) {
      const Footprint moved = transfer.footprint(layout_);
      for (int number : all_streams()) {
        const Stream& stream = streams_[number];
        if (!stream.uses_port(moved.writes) || (footprints_[number].banks & moved.banks).none())
          continue;
        if (has_unknown_bank(stream)) refuse(stream, "the DMA at a bank");
        rivalled.push_back(number);
        last_beat = std::max(last_beat, transfer.complete());
      }
    }
    if (program_.shares_contexts)
      return simulate(all_streams(), launch_.rivals, kWholeLaunch, [](auto&&...) {});
    // A stall only gives a sum more time, so without the DMA no new one comes.
    if (alone.stalls == 0) return with_stalls_of(joined({rivalled}), launch_.rivals, last_beat);
    return with_stalls_of(joined({rivalled, waiting_for_sums(), meeting(false), meeting(true)}),
                          launch_.rivals, kWholeLaunch);
  }

  LaunchAccesses finish(const LaunchCost& cost) && {
    const std::vector<int> racing =
        suspects([&](int a, int b) { return footprints_[a].races(footprints_[b]); });
    const Grain grain(program_, racing);
    const Sharing sharing = find_sharing(racing, grain);
    HazardMeter meter(program_, grain);
    if (sharing == Sharing::AfterStores) {
      simulate(racing, {}, kWholeLaunch,
               [&](auto requests, std::uint64_t wave) { meter.add_step(requests, wave); });
    }
    return {cost, meter.distance(), sharing == Sharing::None, std::move(footprints_),
            std::move(traffic_)};
  }

  /// An index may lead anywhere in its banks, so streams that share some must all add integers.
  LaunchAccesses finish_indexed() && {
    const auto only_adds = [&](const Stream& stream) {
      const arch::StreamRange& chooser = stream.descriptor.ranges.back();
      return stream.update == Update::AddInt &&
             stream.descriptor.banks.element == arch::Element::Word &&
             (chooser.value == arch::LoopFunction{} || chooser.last == ~0U);
    };
    const std::vector<int> racing = suspects([&](int a, int b) {
      return footprints_[a].races(footprints_[b]) &&
             !(only_adds(streams_[a]) && only_adds(streams_[b]));
    });
    LaunchAccesses accesses{.cost = cost_, .independent = false};
    if (!racing.empty() || program_.waits_for_sums) accesses.safe_waves = 0;
    for (const bool writing : {false, true})
      accesses.uncounted[writing] =
          suspects([&](int a, int b) { return share_port(a, b, writing); });
    accesses.footprints = std::move(footprints_);
    accesses.traffic = std::move(traffic_);
    return accesses;
  }

 private:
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
    cursor.join_rows();
    for (std::uint64_t wave = 0, end = cost_.waves(launch_); wave != end;) {
      const std::uint32_t waves = std::min<std::uint64_t>(end - wave, 1 << 20);
      cursor.take(waves, [&](const StreamSpan& span) { visit(span.stripe, wave + span.first); });
      wave += waves;
      context_.spend(waves);
    }
  }

  bool is_kin(const Stream& one, const Stream& other) const {
    const auto is_plain = [&](const Stream& stream) {
      return !stream.counts && !stream.indexed && stream.descriptor.stage <= launch_.drain;
    };
    const arch::StreamDescriptor& a = one.descriptor;
    const arch::StreamDescriptor& b = other.descriptor;
    if (a.address.strides != b.address.strides || a.banks != b.banks ||
        one.stores() != other.stores() || one.update != other.update || !is_plain(one) ||
        !is_plain(other) || program_.shares_contexts) {
      return false;
    }
    for (int range = 0; range < arch::kStreamRanges; ++range) {
      const auto is_open = [&](const arch::StreamRange& own) {
        return bound_range(own, launch_, bounds_).holds == RangeBounds::Holds::Always;
      };
      // The answer is kept for launches of this shape, and the choice of the update is not in that.
      if (a.ranges[range] != b.ranges[range] &&
          (one.chooses_update(range) || !is_open(a.ranges[range]) || !is_open(b.ranges[range]))) {
        return false;
      }
    }
    return true;
  }

  void trace(const Stream& stream) {
    StreamTraffic& traffic = traffic_.emplace_back(0, static_cast<int>(footprints_.size()));
    Footprint& footprint = footprints_.emplace_back(stream.descriptor.banks, stream.stores());
    if (stream.counts) return;
    if (stream.indexed || program_.shares_contexts) layout_.cover_banks(footprint);
    if (stream.indexed) footprint.cover_addresses(0, ~0U);
    for_each_span(stream, [&](const Stripe& stripe, std::uint64_t /*wave*/) {
      layout_.cover(footprint, stripe);
      traffic.accesses += stripe.count;
    });
  }

  void trace_like(const Stream& stream, int kin) {
    const Footprint model = footprints_[kin];
    traffic_.push_back(traffic_[kin]);
    Footprint& footprint = footprints_.emplace_back(model.group, model.writes);
    if (model.first > model.last) return;
    const std::uint32_t apart = launch_.start_value(stream.descriptor.address) -
                                launch_.start_value(streams_[kin].descriptor.address);
    const std::int64_t first = static_cast<std::uint32_t>(model.first + apart);
    footprint.cover_addresses(first, first + (model.last - model.first));
    for (std::uint32_t offset = 0; offset < 1U << model.group.log2_size; ++offset) {
      if (model.banks[layout_.locate(model.group, offset).bank])
        footprint.banks[layout_.locate(model.group, offset + apart).bank] = true;
    }
  }

  std::vector<int> all_streams() const {
    std::vector<int> numbers(streams_.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }

  static std::vector<int> joined(std::initializer_list<std::vector<int>> lists) {
    std::vector<int> all;
    for (const std::vector<int>& list : lists) all.insert(all.end(), list.begin(), list.end());
    std::ranges::sort(all);
    all.erase(std::ranges::unique(all).begin(), all.end());
    return all;
  }

  std::vector<int> meeting(bool writing) const {
    std::vector<std::optional<BankWalk>> walks;
    walks.reserve(streams_.size());
    for (const Stream& stream : streams_) walks.push_back(bank_walk(stream, launch_));
    return suspects([&](int a, int b) {
      return may_meet(a, b, writing) &&
             !(walks[a] && walks[b] && walks[a]->keeps_clear_of(*walks[b]));
    });
  }

  /// The streams that may find their cell in the adder, and those that may have put it there.
  std::vector<int> waiting_for_sums() const {
    if (!program_.waits_for_sums) return {};
    std::vector<int> numbers = suspects([&](int a, int b) {
      return streams_[a].meets_float_sums && streams_[b].meets_float_sums &&
             (footprints_[a].banks & footprints_[b].banks).any();
    });
    const auto is_inside = [&](int number) {
      return footprints_[number].last_row() < layout_.rows();
    };
    if (std::ranges::all_of(numbers, is_inside) &&
        find_sharing(numbers, Grain(program_, {})) == Sharing::None)
      numbers.clear();
    std::vector<bool> returns(streams_.size());
    for (int number : all_streams()) {
      if (streams_[number].update != Update::AddFloat) continue;
      const int kin = traffic_[number].kin;
      returns[number] = kin == number ? returns_soon(streams_[number]) : returns[kin];
      if (returns[number] || !is_inside(number)) numbers.push_back(number);
    }
    return joined({numbers});
  }

  /// Whether it may come back to an address before the sum there is done.
  bool returns_soon(const Stream& stream) const {
    constexpr std::uint32_t kSoon = arch::pipelined_scratchpad::kFloatSumCycles;
    struct Access {
      std::uint64_t wave = kWholeLaunch / 2;
      std::uint32_t address = 0;
    };
    std::array<Access, kSoon> latest;
    std::size_t count = 0;
    bool returns = false;
    for_each_span(stream, [&](const Stripe& stripe, std::uint64_t wave) {
      for (std::uint32_t i = 0; i < stripe.count; ++i) {
        // Its middle is like its start.
        if (i == kSoon + 1) i = std::max(i, stripe.count - kSoon);
        const Access access{wave + i, stripe.address + i * stripe.stride};
        for (const Access& earlier : latest)
          returns |= earlier.address == access.address && access.wave - earlier.wave <= kSoon;
        latest[count++ % kSoon] = access;
      }
    });
    return returns;
  }

  /// The streams that are in some pair that passes the test.
  template <typename Test>
  std::vector<int> suspects(Test test) const {
    std::vector<std::uint8_t> marks(streams_.size());
    for (int a = 0; a < std::ssize(streams_); ++a) {
      for (int b = 0; b < a; ++b) {
        if ((marks[a] & marks[b]) == 0 && test(a, b)) marks[a] = marks[b] = 1;
      }
    }
    std::vector<int> numbers;
    for (int number = 0; number < std::ssize(marks); ++number) {
      if (marks[number] != 0) numbers.push_back(number);
    }
    return numbers;
  }

  /// Whether both may want the write port, or the read port, of one bank in one step.
  bool share_port(int a, int b, bool writing) const {
    return streams_[a].slot == streams_[b].slot && streams_[a].uses_port(writing) &&
           streams_[b].uses_port(writing) && (footprints_[a].banks & footprints_[b].banks).any();
  }

  /// The same, where the addresses must tell.
  bool may_meet(int a, int b, bool writing) const {
    if (!share_port(a, b, writing)) return false;
    for (const Stream* stream : {&streams_[a], &streams_[b]}) {
      if (has_unknown_bank(*stream)) refuse(*stream, "another stream at a bank");
    }
    return true;
  }

  Sharing find_sharing(const std::vector<int>& numbers, Grain grain) const {
    return model::find_sharing(
        program_, footprints_, numbers, grain, layout_,
        [&](const Stream& stream, const VisitSpan& visit) { for_each_span(stream, visit); });
  }

  /// Runs some of the streams step by step, without the tiles, until the launch or the cycle ends.
  template <typename Visit>
  LaunchCost simulate(const std::vector<int>& numbers, std::span<const ScheduledTransfer> rivals,
                      Cycles end, Visit visit_step) const {
    LaunchCost cost{cost_.iterations};
    StepHistory history(launch_, arch_.stages());
    StreamPorts ports(program_, launch_, layout_, rivals);
    for (std::uint64_t wave = 0; wave < cost.waves(launch_); ++wave) {
      if (launch_.first_round() + wave * launch_.ii + cost.stalls > end) break;
      history.start_wave();
      auto next = numbers.begin();
      for (int slot = 0; slot < launch_.ii; ++slot) {
        for (; next != numbers.end() && streams_[*next].slot == slot; ++next)
          ports.advance(*next, history, 0);
        ports.arbitrate(cost);
        visit_step(ports.requests(), wave);
        ports.end_step();
      }
      context_.spend(4 * numbers.size() + launch_.ii);
    }
    return cost;
  }

  /// The other streams neither wait nor make these wait.
  LaunchCost with_stalls_of(const std::vector<int>& numbers,
                            std::span<const ScheduledTransfer> rivals, Cycles end) const {
    LaunchCost cost = simulate(numbers, rivals, end, [](auto&&...) {});
    cost.reads = cost_.reads;
    cost.writes = cost_.writes;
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
  std::vector<StreamTraffic> traffic_;
};

/// Appends all that decides in which of the launch's cycles the transfer takes which ports.
void describe_beats(const ScheduledTransfer& transfer, const Launch& launch,
                    std::vector<std::uint32_t>& shape) {
  const auto append = [&](auto... numbers) {
    (shape.push_back(static_cast<std::uint32_t>(numbers)), ...);
  };
  const arch::BankGroup& group = transfer.group;
  append(transfer.kind, group.first, group.log2_size, group.element, transfer.link_words,
         transfer.length, transfer.local.base % (1U << group.log2_size), transfer.local.step);
  for (int level = 0; level < arch::kDmaLevels; ++level)
    append(transfer.extents[level], transfer.local.strides[level]);
  for (const Cycles cycle : {transfer.start() - launch.issued, transfer.complete() - launch.issued})
    append(cycle, cycle >> 32);
}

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
  if (!is_rivalled) return alone.cost;
  std::vector<std::uint32_t> shape = launch_shape(*program, launch);
  for (const ScheduledTransfer& transfer : launch.rivals) describe_beats(transfer, launch, shape);
  return remember(rivalled_costs_, {program, std::move(shape)}, [&] {
    return AccessPass(*arch_, *program, launch, context).cost_with_rivals(alone.cost);
  });
}

const LaunchAccesses& AccessAnalyzer::survey(const std::shared_ptr<const ArrayProgram>& program,
                                             const Launch& launch, RunContext& context) {
  return remember(accesses_, {program, launch_shape(*program, launch, true)}, [&] {
    AccessPass pass(*arch_, *program, launch, context);
    if (program->indexed) return std::move(pass).finish_indexed();
    return std::move(pass).finish(unrivalled(program, launch, context).cost);
  });
}

}  // namespace synapse::sim::model
