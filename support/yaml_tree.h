#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace synapse::arch {

/// A YAML value that knows where it was written, be that a file or an option.
struct YamlValue {
  enum class Kind : std::uint8_t { Null, Scalar, List, Map };

  Kind kind = Kind::Null;
  std::string key;    ///< In the map that holds it, normalized.
  std::string path;   ///< The dotted keys and positions from the root.
  std::string where;  ///< `file:line`, or the option.
  std::string scalar;
  std::vector<YamlValue> children;

  /// Null where the key is absent or has no value.
  const YamlValue* find(std::string_view name) const;
  /// The text with the value's place and key before it.
  std::string message(std::string_view text) const;

  // Each of these throws UserError for a value of another kind.
  const std::string& text() const;
  int integer(int minimum) const;
  bool boolean() const;
  const std::vector<YamlValue>& list() const;
};

/// Other spellings of keys, each with the one that replaces it.
using KeyAliases = std::map<std::string, std::string>;

/// For text that does not parse: the cure for a usual slip that it shows, after a semicolon.
std::string yaml_advice(const std::string& text);

/// Expands anchors and merge keys. A key given twice must not contradict itself.
YamlValue parse_yaml(const std::string& text, const std::string& origin, const KeyAliases& aliases);

/// Replaces the value at a dotted key by the YAML in `text`; a map is applied key by key.
void set_value(YamlValue& root, std::string_view dotted_key, const std::string& text,
               const std::string& where, const KeyAliases& aliases);

}  // namespace synapse::arch
