#include "sim/systemc/batch/gangs.h"

#include <algorithm>
#include <utility>

#include "sim/systemc/batch/lanes.h"

namespace synapse::sim::model {
namespace {

constexpr std::uint64_t kFewestAccesses = 48;

/// These three overrun the last word.
template <int Lanes>
void spread(std::uint32_t* to, std::uint32_t word, int count) {
  WordVector<Lanes> words;
  broadcast(words, word);
  for (int i = 0; i < count; i += Lanes) {
    vector_at<Lanes>(to + i) = words;
    asm("");  // A call of memset would take longer.
  }
}
template <int Lanes>
void copy_vectors(std::uint32_t* to, const std::uint32_t* from, int count) {
#pragma GCC unroll 4
  for (int i = 0; i < count; i += Lanes) vector_at<Lanes>(to + i) = vector_at<Lanes>(from + i);
}
template <int Lanes>
void copy_masked(std::uint32_t* to, const std::uint32_t* from, const std::uint32_t* mask,
                 int count) {
  for (int i = 0; i < count; i += Lanes)
    vector_at<Lanes>(to + i) = vector_at<Lanes>(from + i) & vector_at<Lanes>(mask + i);
}

template <int Lanes, Update How>
void update_vectors(std::uint32_t* cells, const std::uint32_t* values, const std::uint32_t* enables,
                    int count) {
  using Each = Lanewise<Lanes>;
  using Words = WordVector<Lanes>;
  const int whole = enables == nullptr ? count - count % Lanes : 0;
  const auto updated_at = [=](int i, Words& fresh) {
    fresh = vector_at<Lanes>(values + i);
    if constexpr (How == Update::AddInt) fresh += vector_at<Lanes>(cells + i);
    if constexpr (How == Update::AddFloat) {
      Each::add_floats(fresh, vector_at<Lanes>(cells + i));
      Each::make_nans_canonical(fresh);
    }
  };
  Words fresh;
  for (int i = 0; i < whole; i += Lanes) {
    updated_at(i, fresh);
    vector_at<Lanes>(cells + i) = fresh;
  }
  for (int i = whole; i < count; i += Lanes) {
    updated_at(i, fresh);
    Words mask = Each::first_lanes(count - i);
    if (enables != nullptr) {
      const Words& enabled = vector_at<Lanes>(enables + i);
      mask &= Words(typename Each::Signed(enabled | -enabled) >> 31);
    }
    Each::blend(vector_at<Lanes>(cells + i), mask, fresh);
  }
}

/// All that a mirror of the footprint copies.
Footprint whole_rows(Footprint footprint, BankLayout layout) {
  const std::uint32_t in_row = (1U << footprint.group.log2_size) - 1;
  footprint.first &= ~in_row;
  footprint.last |= in_row;
  layout.cover_banks(footprint);
  return footprint;
}

}  // namespace

void Gangs::find_regions(const ArrayProgram& program, const Launch& launch,
                         const LaunchAccesses& accesses, BankLayout layout) {
  const int inner = LoopNest(launch).inner_level();
  regions_.clear();
  region_of_.assign(program.streams.size(), -1);
  for (std::size_t number = 0; number < accesses.traffic.size(); ++number) {
    const Stream& stream = program.streams[number];
    const Footprint& own = accesses.footprints[number];
    if (own.first > own.last) continue;
    const std::int32_t stride = stream.descriptor.address.strides[inner];
    auto region = std::ranges::find_if(regions_, [&](const Region& other) {
      const Footprint& so_far = other.footprint;
      const std::int64_t gap =
          std::int64_t{std::max(own.first, so_far.first)} - std::min(own.last, so_far.last);
      return so_far.group == own.group && so_far.writes == own.writes && other.stride == stride &&
             gap <= std::int64_t{own.last - own.first} + (1 << own.group.log2_size);
    });
    if (region == regions_.end()) region = regions_.insert(region, {own, stride});
    region->footprint.cover_addresses(own.first, own.last);
    region->accesses += accesses.traffic[number].accesses;
    const bool is_exact =
        stream.update == Update::Overwrite || own.group.element == arch::Element::Word;
    // A stream that the launch's end cuts short would walk on past its footprint.
    region->is_mirrored &= stream.descriptor.stage <= launch.drain &&
                           (!own.writes || (accesses.independent && stride != 0 && is_exact));
    region_of_[number] = static_cast<int>(region - regions_.begin());
  }
  for (Region& region : regions_) region.footprint = whole_rows(region.footprint, layout);
  for (Region& region : regions_) {
    const Footprint& own = region.footprint;
    region.is_mirrored &=
        own.last_row() < layout.rows() && region.accesses >= kFewestAccesses &&
        Mirror::pays(own, region.accesses) &&
        std::ranges::none_of(
            regions_,
            [&](const Region& other) { return &other != &region && own.races(other.footprint); });
  }
  mirrors_.resize(std::max(mirrors_.size(), regions_.size()));
}

void Gangs::form_gangs(const ArrayProgram& program, const Launch& launch,
                       const LaunchAccesses& accesses) {
  gangs_.clear();
  for (Candidate& candidate : candidates) {
    candidate.gang = -1;
    const int region = region_of_[candidate.stream];
    if (region < 0 || !regions_[region].is_mirrored) continue;
    const int kin = accesses.traffic[candidate.stream].kin;
    const int delay = program.streams[candidate.stream].descriptor.stage + candidate.lag;
    auto gang = std::ranges::find_if(gangs_, [&](const Gang& other) {
      return other.kin == kin && other.delay == delay && other.region == region;
    });
    if (gang == gangs_.end()) gang = gangs_.insert(gang, {candidate.stream, kin, delay, region});
    candidate.gang = static_cast<int>(gang - gangs_.begin());
    ++gang->members;
  }
  std::size_t members = 0;
  for (Gang& gang : gangs_) {
    gang.first_member = members;
    members += std::exchange(gang.members, 0);
  }
  members_.resize(members);
  const auto start_of = [&](int stream) {
    return launch.start_value(program.streams[stream].descriptor.address);
  };
  for (const Candidate& candidate : candidates) {
    if (candidate.gang < 0) continue;
    Gang& gang = gangs_[candidate.gang];
    const std::uint32_t apart = start_of(candidate.stream) - start_of(gang.leader);
    members_[gang.first_member + gang.members++] = {&candidate,
                                                    mirrors_[gang.region].shift(as_signed(apart))};
  }
}

void Gangs::start(const ArrayProgram& program, const Launch& launch, const LaunchAccesses& accesses,
                  const Scratchpad& scratchpad) {
  find_regions(program, launch, accesses, scratchpad.layout());
  for (std::size_t number = 0; number < regions_.size(); ++number) {
    const Region& region = regions_[number];
    if (region.is_mirrored) mirrors_[number].fill(scratchpad, region.footprint, region.stride);
  }
  form_gangs(program, launch, accesses);
  const LevelValues bounds = counter_bounds(launch);
  for (Gang& gang : gangs_) {
    const Stream& leader = program.streams[gang.leader];
    gang.cursor.emplace(leader, launch, bounds, gang.delay - leader.descriptor.stage).join_rows();
  }
}

// Rows that go on where the last ended are one piece, and so are those of a load with padding.
void Gangs::find_pieces(Gang& gang, int waves) {
  const Region& region = regions_[gang.region];
  const int widest_hole = region.footprint.writes || region.stride == 0 ? 0 : kMostLanes;
  bool has_holes = false;
  std::uint32_t at_wave_zero = 0;
  pieces_.clear();
  gang.cursor->take(waves, [&](const StreamSpan& span) {
    const int begin = static_cast<int>(span.first);
    const std::uint32_t origin = span.stripe.address - span.first * region.stride;
    if (std::exchange(at_wave_zero, origin) != origin || pieces_.empty() ||
        begin - pieces_.back().end > widest_hole || pieces_.back().update != span.update) {
      Piece& piece = pieces_.emplace_back();
      piece.begin = begin;
      piece.place = mirrors_[gang.region].place(span.stripe.address);
      piece.update = span.update;
    } else if (Piece& piece = pieces_.back(); piece.end != begin) {
      if (!std::exchange(has_holes, true)) in_range_.assign(waves + kMostLanes, ~0U);
      std::fill(&in_range_[piece.end], &in_range_[begin], 0);
      piece.has_holes = true;
    }
    pieces_.back().end = begin + static_cast<int>(span.stripe.count);
  });
}

template <typename Move>
void Gangs::for_each_gang(bool stores, int waves, Move move) {
  for (Gang& gang : gangs_) {
    const Region& region = regions_[gang.region];
    if (region.footprint.writes != stores) continue;
    const Mirror& mirror = mirrors_[gang.region];
    find_pieces(gang, waves);
    const std::span<const Piece> pieces = pieces_;
    const auto members = std::span(members_).subspan(gang.first_member, gang.members);
    const bool moves_on = region.stride != 0;
    with_vectors([=, &mirror](auto lanes) {
      for (const Member& member : members) move(lanes, mirror, member, pieces, moves_on);
    });
  }
}

void Gangs::load(int waves) {
  for_each_gang(false, waves,
                [this, waves](auto lanes, const Mirror& mirror, Member member,
                              std::span<const Piece> pieces, bool moves_on) {
                  std::uint32_t* const track = member.tracks->loaded;
                  int written = 0;
                  for (const Piece piece : pieces) {
                    spread<lanes>(track + written, 0, piece.begin - written);
                    const std::uint32_t* const words = mirror.words(piece.place, member.shift);
                    if (piece.has_holes) {
                      copy_masked<lanes>(track + piece.begin, words, &in_range_[piece.begin],
                                         piece.end - piece.begin);
                    } else if (moves_on) {
                      copy_vectors<lanes>(track + piece.begin, words, piece.end - piece.begin);
                    } else {
                      spread<lanes>(track + piece.begin, *words, piece.end - piece.begin);
                    }
                    written = piece.end;
                  }
                  spread<lanes>(track + written, 0, waves - written);
                });
}

void Gangs::store(int waves) {
  for_each_gang(
      true, waves,
      [](auto lanes, const Mirror& mirror, Member member, std::span<const Piece> pieces,
         bool /*moves_on*/) {
        const std::uint32_t* const values = member.tracks->stored;
        const std::uint32_t* const enables = member.tracks->enables;
        for (const Piece piece : pieces) {
          boost::mp11::mp_with_index<3>(static_cast<std::size_t>(piece.update), [&](auto how) {
            update_vectors<lanes, Update(how())>(
                mirror.words(piece.place, member.shift), values + piece.begin,
                enables != nullptr ? enables + piece.begin : nullptr, piece.end - piece.begin);
          });
        }
      });
}

void Gangs::finish(Scratchpad& scratchpad) {
  for (std::size_t number = 0; number < regions_.size(); ++number) {
    const Region& region = regions_[number];
    if (region.is_mirrored && region.footprint.writes) mirrors_[number].write_back(scratchpad);
  }
}

}  // namespace synapse::sim::model
