#include "compiler/mapper/mapping_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <nlohmann/json.hpp>
#include <set>

#include "compiler/mapper/formats.h"
#include "support/files.h"
#include "support/text.h"

namespace synapse::mapper {
namespace {

/// A fully routed program on the largest array takes a small part of this.
constexpr std::size_t kMaxMappingBytes = std::size_t{256} << 20;
/// Far above any node, link or time, and small enough that no sum of times overflows.
constexpr int kLargestNumber = 1 << 24;

/// A value of the file, which knows where it is, as in `m.json: programs[0].ii`.
class JsonField {
 public:
  JsonField(const nlohmann::json& value, const std::string& path, std::string place)
      : value_(value), path_(path), place_(std::move(place)) {}

  [[noreturn]] void reject(std::string_view problem) const {
    throw UserError("{}: {}{}{}", path_, place_, place_.empty() ? "" : ": ", problem);
  }

  /// A misspelt key that is optional would otherwise pass as one that is left out.
  void allow_only(const std::vector<std::string>& keys) const {
    expect(value_.is_object(), "an object");
    for (const auto& member : value_.items()) {
      if (std::ranges::find(keys, member.key()) != keys.end()) continue;
      reject(fmt::format("unknown key '{}'; {}", member.key(), suggest(member.key(), keys)));
    }
  }

  bool has(const std::string& key) const { return value_.contains(key) && !value_[key].is_null(); }

  JsonField operator[](const std::string& key) const {
    expect(value_.is_object(), "an object");
    if (!has(key)) reject(fmt::format("'{}' is missing", key));
    return {value_[key], path_, place_.empty() ? key : place_ + "." + key};
  }

  std::vector<JsonField> elements() const {
    expect(value_.is_array(), "a list");
    std::vector<JsonField> all;
    for (const nlohmann::json& element : value_) {
      all.emplace_back(element, path_, fmt::format("{}[{}]", place_, all.size()));
    }
    return all;
  }

  std::string text() const {
    expect(value_.is_string(), "a string");
    return value_;
  }

  /// A solver's whole numbers often come as `3.0`.
  int integer() const {
    expect(value_.is_number(), "a whole number");
    const double number = value_;
    if (number != std::floor(number) || std::abs(number) > kLargestNumber) {
      reject(fmt::format("expected a whole number of at most {}, not {}", kLargestNumber, number));
    }
    return static_cast<int>(number);
  }

  std::optional<int> optional_integer(const std::string& key) const {
    return has(key) ? std::optional((*this)[key].integer()) : std::nullopt;
  }

 private:
  void expect(bool holds, std::string_view kind) const {
    if (!holds) reject(fmt::format("expected {}, not this {}", kind, value_.type_name()));
  }

  const nlohmann::json& value_;
  const std::string& path_;
  std::string place_;
};

OutsideMapping::Place read_place(const JsonField& field) {
  field.allow_only({"node", "operation", "tile", "time", "port", "context"});
  const std::vector<JsonField> tile = field["tile"].elements();
  if (tile.size() != 2) field["tile"].reject("expected [x, y]");
  return {field["node"].integer(),
          {tile[0].integer(), tile[1].integer()},
          field["time"].integer(),
          field.optional_integer("port"),
          field.optional_integer("context")};
}

OutsideMapping::Move read_move(const JsonField& field) {
  field.allow_only({"link", "file", "index", "until"});
  if (field.has("link") == (field.has("file") || field.has("index") || field.has("until"))) {
    field.reject("a hop has either a 'link', or a 'file' and an 'until'");
  }
  if (field.has("link")) return {.link = field["link"].integer()};
  return {.file = field["file"].integer(),
          .index = field.optional_integer("index"),
          .until = field["until"].integer()};
}

OutsideMapping::Path read_path(const JsonField& field) {
  field.allow_only({"to", "operand", "hops"});
  OutsideMapping::Path path{field["to"].integer(), field["operand"].integer()};
  for (const JsonField& hop : field["hops"].elements()) path.moves.push_back(read_move(hop));
  return path;
}

OutsideMapping read_outside_mapping(const JsonField& field) {
  field.allow_only({"name", "ii", "min_period", "placements", "routes"});
  OutsideMapping mapping{field["name"].text(), field["ii"].integer(),
                         field.optional_integer("min_period").value_or(1)};
  for (const JsonField& place : field["placements"].elements()) {
    mapping.places.push_back(read_place(place));
  }
  if (!field.has("routes")) return mapping;
  for (const JsonField& path : field["routes"].elements()) mapping.paths.push_back(read_path(path));
  return mapping;
}

nlohmann::json parse_json(std::string_view text, const std::string& path) try {
  return nlohmann::json::parse(text);
} catch (const nlohmann::json::exception& error) {
  const std::string_view message = error.what();
  throw UserError("{}: this is no JSON in UTF-8:{}", path, message.substr(message.find(']') + 1));
}

class Remapping {
 public:
  Remapping(std::string path, arch::Architecture arch)
      : path_(std::move(path)),
        arch_(std::move(arch)),
        unused_(parse_mappings(read_file(path_, kMaxMappingBytes), path_)) {}

  Mapped remap(const Mapped& mapped) {
    const std::string name = names_.add(mapped.program);
    const auto outside = std::ranges::find(unused_, name, &OutsideMapping::name);
    if (outside == unused_.end()) {
      kept_.push_back(name);
      return mapped;
    }
    OrRefusal<Mapped> adopted = adopt(*outside, mapped, arch_);
    if (!adopted) throw UserError("{}: program '{}': {}", path_, name, adopted.error().reason);
    unused_.erase(outside);
    return *std::move(adopted);
  }

  std::vector<std::string> finish() const {
    if (!unused_.empty()) {
      const std::string& name = unused_.front().name;
      throw UserError(
          "{}: the kernel has no program '{}'; {}", path_, name,
          names_.all().empty() ? "none of it runs on the array" : suggest(name, names_.all()));
    }
    if (kept_.empty()) return {};
    return {fmt::format("{} has no mapping of '{}', so the built-in mapper's is used", path_,
                        fmt::join(kept_, "', '"))};
  }

 private:
  std::string path_;
  arch::Architecture arch_;
  std::vector<OutsideMapping> unused_;
  ProgramNames names_;
  std::vector<std::string> kept_;
};

}  // namespace

std::vector<OutsideMapping> parse_mappings(std::string_view text, const std::string& path) {
  const nlohmann::json document = parse_json(text, path);
  const JsonField top(document, path, "");
  if (const std::string format = top["format"].text(); format != kMappingFormat) {
    top["format"].reject(
        fmt::format("expected '{}', as `--emit mapping` writes, not '{}'", kMappingFormat, format));
  }
  if (const int version = top["version"].integer(); version < 1 || version > kMappingVersion) {
    top["version"].reject(
        fmt::format("this Synapse reads up to version {}, not {}", kMappingVersion, version));
  }
  top.allow_only({"format", "version", "programs"});
  std::vector<OutsideMapping> mappings;
  std::set<std::string> names;
  for (const JsonField& program : top["programs"].elements()) {
    const std::string& name = mappings.emplace_back(read_outside_mapping(program)).name;
    if (!names.insert(name).second) program.reject(fmt::format("'{}' is mapped twice", name));
  }
  return mappings;
}

MappingFile read_mapping_file(const std::string& path, const arch::Architecture& arch) {
  const auto state = std::make_shared<Remapping>(path, arch);
  return {[state](const Mapped& mapped) { return state->remap(mapped); },
          [state] { return state->finish(); }};
}

}  // namespace synapse::mapper
