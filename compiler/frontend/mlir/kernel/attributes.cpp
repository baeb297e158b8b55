#include "compiler/frontend/mlir/kernel/attributes.h"

#include <fmt/format.h>

#include <algorithm>

namespace synapse::frontend {
namespace {

using mapper::Hop;
using tilearray::Affine;

constexpr std::int64_t kMaxNumber = 1 << 30;
constexpr std::string_view kResources[] = {"link", "register"};

/// Adds `factor` times the expression, unless that is not linear or too large.
bool accumulate(mlir::AffineExpr expression, std::int64_t factor, Affine& sum) {
  const auto fits = [](std::int64_t value) { return std::in_range<std::int32_t>(value); };
  if (!fits(factor)) return false;
  if (const auto constant = llvm::dyn_cast<mlir::AffineConstantExpr>(expression)) {
    return fits(constant.getValue()) && fits(sum.constant += factor * constant.getValue());
  }
  if (const auto dimension = llvm::dyn_cast<mlir::AffineDimExpr>(expression)) {
    return fits(sum.coefficients[dimension.getPosition()] += factor);
  }
  if (llvm::isa<mlir::AffineSymbolExpr>(expression)) return fits(sum.position += factor);
  const auto binary = llvm::cast<mlir::AffineBinaryOpExpr>(expression);
  if (binary.getKind() == mlir::AffineExprKind::Add) {
    return accumulate(binary.getLHS(), factor, sum) && accumulate(binary.getRHS(), factor, sum);
  }
  const auto scale = llvm::dyn_cast<mlir::AffineConstantExpr>(binary.getRHS());
  return binary.getKind() == mlir::AffineExprKind::Mul && scale && fits(scale.getValue()) &&
         accumulate(binary.getLHS(), factor * scale.getValue(), sum);
}

Entries location(mlir::MLIRContext* context, std::string_view resource, int id, int time, int ii) {
  Entries entry(context);
  entry.text("resource", resource).number("id", id).number("time_step", time);
  return entry.number("index_per_ii", time % ii).number("invalid_iterations", time / ii);
}

int default_port(const tilearray::Node& node) {
  return node.kind == tilearray::Node::Kind::Store ? arch::kStorePort : 0;
}

Hop read_hop(const Fields& entry, arch::TileId at, const arch::Architecture& arch) {
  const int time = entry.number("time_step");
  Hop hop{.kind = static_cast<Hop::Kind>(entry.choice("resource", kResources)),
          .start = time,
          .end = time + 1};
  if (hop.kind == Hop::Kind::Link) {
    const auto link = std::ranges::find(arch.links(), entry.number("id"), &arch::Link::neura_id);
    if (link == arch.links().end()) {
      fail(entry.op(), "the architecture has no link {}", entry.number("id"));
    }
    hop.link = arch::LinkId{static_cast<int>(link - arch.links().begin())};
    return hop;
  }
  const int depth = std::max(1, arch.tile(at).file_depth);
  hop.tile = at;
  hop.file = entry.number("per_tile_register_id") / depth;
  hop.write_index = entry.number("per_tile_register_id") % depth;
  return hop;
}

}  // namespace

Fields::Fields(mlir::Operation* op, mlir::Attribute dictionary)
    : op_(op), values_(llvm::dyn_cast<mlir::DictionaryAttr>(dictionary)) {
  if (!values_) fail(op, "expected a dictionary, not {}", to_text(dictionary));
}

std::vector<Fields> Fields::list(llvm::StringRef key) const {
  std::vector<Fields> entries;
  for (const mlir::Attribute entry : get<mlir::ArrayAttr>(key)) entries.emplace_back(op_, entry);
  return entries;
}

int Fields::number(llvm::StringRef key) const {
  const llvm::APInt value = get<mlir::IntegerAttr>(key).getValue();
  if (value.isNegative() || value.ugt(kMaxNumber)) {
    fail(op_, "`{}` must be between 0 and 2^30", key.str());
  }
  return static_cast<int>(value.getZExtValue());
}

int Fields::choice(llvm::StringRef key, std::span<const std::string_view> choices) const {
  if (!has(key)) return 0;
  const auto found = std::ranges::find(choices, get<mlir::StringAttr>(key).str());
  if (found == choices.end()) fail(op_, "`{}` can be {}", key.str(), fmt::join(choices, ", "));
  return static_cast<int>(found - choices.begin());
}

std::vector<Affine> Fields::functions(llvm::StringRef key, std::size_t loops) const {
  const mlir::AffineMap map = get<mlir::AffineMapAttr>(key).getValue();
  if (map.getNumDims() != loops || map.getNumSymbols() > 1) {
    fail(op_, "`{}` needs {} dimensions, and one symbol at most", key.str(), loops);
  }
  std::vector<Affine> results;
  for (const mlir::AffineExpr expression : map.getResults()) {
    results.push_back({0, std::vector<std::int64_t>(loops)});
    if (!accumulate(expression, 1, results.back())) {
      fail(op_, "`{}` must be linear, with numbers of 32 bits", key.str());
    }
  }
  return results;
}

Entries& Entries::set(llvm::StringRef key, mlir::Attribute value) {
  values_.set(key, value);
  return *this;
}

Entries& Entries::number(llvm::StringRef key, std::int64_t value) {
  return set(key, builder_.getI32IntegerAttr(static_cast<std::int32_t>(value)));
}

Entries& Entries::nonzero(llvm::StringRef key, std::int64_t value) {
  return value == 0 ? *this : number(key, value);
}

Entries& Entries::text(llvm::StringRef key, std::string_view value) {
  return set(key, builder_.getStringAttr(value));
}

Entries& Entries::flag(llvm::StringRef key, bool value) {
  return value ? set(key, builder_.getUnitAttr()) : *this;
}

Entries& Entries::functions(llvm::StringRef key, std::span<const Affine> results,
                            std::size_t loops) {
  llvm::SmallVector<mlir::AffineExpr> expressions;
  unsigned symbols = 0;
  for (const Affine& result : results) {
    mlir::AffineExpr sum = builder_.getAffineSymbolExpr(0) * result.position;
    for (std::size_t loop = 0; loop < loops; ++loop) {
      sum = sum + builder_.getAffineDimExpr(loop) * result.coefficient(loop);
    }
    expressions.push_back(sum + result.constant);
    if (result.position != 0) symbols = 1;
  }
  return set(key, mlir::AffineMapAttr::get(
                      mlir::AffineMap::get(loops, symbols, expressions, builder_.getContext())));
}

mlir::ArrayAttr write_placement(mlir::MLIRContext* context, const tilearray::Node& node,
                                const mapper::Placement& placement, int ii,
                                const arch::Architecture& arch) {
  const arch::Coord at = arch.tile(placement.tile).at;
  Entries entry = location(context, "tile", index(placement.tile), placement.time, ii);
  entry.number("x", at.x).number("y", at.y).nonzero("context", placement.context);
  if (placement.port != default_port(node)) entry.number("port", placement.port);
  return mlir::ArrayAttr::get(context, {entry.dictionary()});
}

mapper::Placement read_placement(mlir::Operation* op, const tilearray::Node& node,
                                 const arch::Architecture& arch) {
  const std::vector<Fields> entries = Fields(op).list("mapping_locs");
  if (entries.size() != 1) fail(op, "{} needs one entry in `mapping_locs`", name_of(op));
  const Fields& entry = entries.front();
  const arch::Coord at{entry.number("x"), entry.number("y")};
  const arch::Tile* tile = arch.find_tile(at);
  if (tile == nullptr) fail(op, "the architecture has no tile ({}, {})", at.x, at.y);
  return {tile->id, entry.number("time_step"), entry.number("port", default_port(node)),
          entry.number("context", 0)};
}

mlir::ArrayAttr write_route(mlir::MLIRContext* context, const std::vector<Hop>& hops, int ii,
                            const arch::Architecture& arch) {
  llvm::SmallVector<mlir::Attribute> entries;
  const Hop* previous = nullptr;
  for (const Hop& hop : hops) {
    for (int time = hop.start; time < hop.end; ++time) {
      if (hop.kind == Hop::Kind::Link) {
        const int id = arch.link(hop.link).neura_id;
        entries.push_back(location(context, "link", id, time, ii).dictionary());
        continue;
      }
      const arch::Tile& tile = arch.tile(hop.tile);
      const int local = hop.file * tile.file_depth + hop.write_index;
      const int id = index(hop.tile) * tile.register_files * tile.file_depth + local;
      const bool again = time == hop.start && previous != nullptr && previous->kind == hop.kind;
      entries.push_back(location(context, "register", id, time, ii)
                            .number("per_tile_register_id", local)
                            .flag("rewritten", again)
                            .dictionary());
    }
    previous = &hop;
  }
  return mlir::ArrayAttr::get(context, entries);
}

std::vector<Hop> read_route(mlir::Operation* move, arch::TileId start,
                            const arch::Architecture& arch) {
  std::vector<Hop> hops;
  arch::TileId at = start;
  for (const Fields& entry : Fields(move).list("mapping_locs")) {
    const Hop hop = read_hop(entry, at, arch);
    const auto same_resource = [&](const Hop& other) {
      return other.kind == hop.kind && other.link == hop.link && other.file == hop.file &&
             other.write_index == hop.write_index;
    };
    if (!hops.empty() && same_resource(hops.back()) && hops.back().end == hop.start &&
        !entry.has("rewritten")) {
      hops.back().end = hop.end;
    } else {
      hops.push_back(hop);
    }
    if (hop.kind == Hop::Kind::Link) at = arch.link(hop.link).to;
  }
  return hops;
}

}  // namespace synapse::frontend
