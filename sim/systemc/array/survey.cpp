#include "sim/systemc/array/survey.h"

#include <algorithm>
#include <unordered_map>

#include "arch/error.h"
#include "sim/systemc/array/stream_spans.h"

namespace synapse::sim::model {
namespace {

constexpr std::size_t kMaxSurveys = 1024;

/// Finds how near two accesses of a cell come that a batch would do in the wrong order.
class HazardMeter {
 public:
  explicit HazardMeter(const ArrayProgram& program) : program_(&program) {}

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
  static std::uint64_t key(Cell cell) {
    return std::uint64_t{cell.row} * arch::kMaxBanks + cell.bank;
  }
  void meet(Store store, std::uint64_t wave) { distance_ = std::min(distance_, wave - store.wave); }

  const ArrayProgram* program_;
  std::unordered_map<std::uint64_t, Store> last_stores_;
  std::uint64_t distance_ = Survey{}.safe_waves;
};

class SurveyPass {
 public:
  SurveyPass(const arch::Architecture& arch, const ArrayProgram& program, const Launch& launch,
             RunContext& context)
      : arch_(arch), layout_(arch), program_(program), launch_(launch), context_(context) {}

  Survey run(Surveyor::Scope scope) {
    survey_.cost.iterations = count_iterations(launch_, context_);
    for (const Stream& stream : program_.streams) survey_.footprints.push_back(trace(stream));
    const bool conflicts = any_pair(&SurveyPass::may_conflict);
    const bool hazards = scope == Surveyor::Scope::Order && any_pair(&SurveyPass::may_race);
    if (conflicts || hazards || program_.shares_contexts) simulate(hazards);
    return std::move(survey_);
  }

 private:
  /// Also counts the stream's accesses.
  Footprint trace(const Stream& stream) {
    Footprint footprint{.writes = stream.stores()};
    if (stream.counts) return footprint;
    if (stream.indexed || program_.shares_contexts) {
      layout_.cover_banks(footprint, stream.descriptor.banks);
    }
    SpanCursor cursor(stream, launch_, counter_bounds(launch_));
    std::uint64_t accesses = 0;
    for (std::uint64_t left = survey_.cost.waves(launch_); left != 0;) {
      const std::uint32_t waves = std::min<std::uint64_t>(left, 1 << 20);
      cursor.take(waves, [&](const StreamSpan& span) {
        layout_.cover(footprint, span.stripe);
        accesses += span.stripe.count;
      });
      left -= waves;
      context_.spend(waves);
    }
    if (stream.reads()) survey_.cost.reads += accesses;
    if (stream.stores()) survey_.cost.writes += accesses;
    return footprint;
  }

  /// Tests every pair, as a test may refuse the launch.
  bool any_pair(bool (SurveyPass::*test)(int, int) const) const {
    bool found = false;
    for (int a = 0; a < std::ssize(program_.streams); ++a) {
      for (int b = 0; b < a; ++b) found |= (this->*test)(a, b);
    }
    return found;
  }

  bool may_conflict(int a, int b) const {
    const Stream& one = program_.streams[a];
    const Stream& other = program_.streams[b];
    const bool share_port = (one.reads() && other.reads()) || (one.stores() && other.stores());
    if (one.slot != other.slot || !share_port ||
        (survey_.footprints[a].banks & survey_.footprints[b].banks).none()) {
      return false;
    }
    for (const Stream* stream : {&one, &other}) {
      if (!stream->indexed || stream->descriptor.banks.log2_size == 0) continue;
      const arch::Coord at = arch_.tile(stream->tile).at;
      throw UserError(
          "the cycle count depends on data, as an indexed stream of tile ({},{}) may meet another "
          "stream at a bank: use --engine systemc",
          at.x, at.y);
    }
    return true;
  }

  bool may_race(int a, int b) const { return survey_.footprints[a].races(survey_.footprints[b]); }

  void simulate(bool measure_hazards) {
    LaunchCost cost{survey_.cost.iterations};
    StepHistory history(launch_, arch_.stages());
    StreamPorts ports(program_, launch_, layout_);
    HazardMeter meter(program_);
    const int count = static_cast<int>(program_.streams.size());
    for (std::uint64_t wave = 0; wave < cost.waves(launch_); ++wave) {
      history.start_wave();
      for (int number = 0; number < count; ++number) {
        ports.advance(number, history, 0);
        const int next = number + 1;
        if (next < count && program_.streams[next].slot == program_.streams[number].slot) continue;
        ports.arbitrate(cost);
        if (measure_hazards) meter.add_step(ports.requests(), wave);
        ports.end_step();
      }
      context_.spend(4 * count);
    }
    survey_.cost = cost;
    survey_.safe_waves = meter.distance();
  }

  const arch::Architecture& arch_;
  BankLayout layout_;
  const ArrayProgram& program_;
  const Launch& launch_;
  RunContext& context_;
  Survey survey_;
};

}  // namespace

std::vector<std::uint32_t> Surveyor::describe(const ArrayProgram& program,
                                              const Launch& launch) const {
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
    shape.push_back(scope_ == Scope::Order ? start : start % (1U << descriptor.banks.log2_size));
    for (const arch::StreamRange& range : descriptor.ranges) {
      if (range.value.parameter == 0) continue;
      const auto holds = program.shares_contexts ? RangeBounds::Holds::Sometimes
                                                 : bound_range(range, launch, bounds).holds;
      shape.push_back(static_cast<std::uint32_t>(holds));
      if (holds == RangeBounds::Holds::Sometimes) shape.push_back(launch.start_value(range.value));
    }
  }
  return shape;
}

const Survey& Surveyor::survey(const std::shared_ptr<const ArrayProgram>& program,
                               const Launch& launch, RunContext& context) {
  Shape shape{program, describe(*program, launch)};
  if (const auto known = surveys_.find(shape); known != surveys_.end()) return known->second;
  if (surveys_.size() >= kMaxSurveys) surveys_.clear();
  Survey survey = SurveyPass(*arch_, *program, launch, context).run(scope_);
  return surveys_.emplace(std::move(shape), std::move(survey)).first->second;
}

}  // namespace synapse::sim::model
