#include "support/yaml_tree.h"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <sstream>
#include <tuple>
#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace synapse::arch {
namespace {

using Kind = YamlValue::Kind;

// Anchors let a short file expand without bound.
constexpr int kMaxValues = 1'000'000;
constexpr int kMaxDepth = 32;
constexpr std::size_t kMaxKeys = 1000;

std::string child_path(const YamlValue& parent, const std::string& step) {
  return parent.path.empty() ? step : parent.path + "." + step;
}

std::string canonical_key(std::string_view key, const KeyAliases& aliases) {
  const std::string word = normalized(key);
  const auto alias = aliases.find(word);
  return alias == aliases.end() ? word : alias->second;
}

YamlValue* find_child(YamlValue& map, const std::string& key) {
  const auto found = std::ranges::find(map.children, key, &YamlValue::key);
  return found == map.children.end() ? nullptr : &*found;
}

bool same(const YamlValue& a, const YamlValue& b) {
  return a.kind == b.kind && a.key == b.key && a.scalar == b.scalar &&
         std::ranges::equal(a.children, b.children, same);
}

enum class Conflict : std::uint8_t { Refuse, Replace };

void merge(YamlValue& into, YamlValue from, Conflict conflict) {
  if (into.kind == Kind::Map && from.kind == Kind::Map) {
    for (YamlValue& child : from.children) {
      if (YamlValue* twin = find_child(into, child.key)) {
        merge(*twin, std::move(child), conflict);
      } else {
        into.children.push_back(std::move(child));
      }
    }
  } else if (conflict == Conflict::Replace || into.kind == Kind::Null) {
    into = std::move(from);
  } else if (from.kind != Kind::Null && !same(into, from)) {
    throw UserError("{}", from.message("contradicts " + into.where + "; keep one of the two"));
  }
}

/// yaml-cpp's LoadAll has no bounds: after a stray comma it finds empty documents for ever.
class ValueCounter : public YAML::EventHandler {
 public:
  static bool has_too_many_values(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    ValueCounter counter;
    while (parser.HandleNextDocument(counter)) {
    }
    return counter.values_ > kMaxValues;
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(start_, mark.pos) == mark.pos) {
      throw YAML::ParserException(mark, "a stray character");
    }
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override { ++values_; }
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override { ++values_; }
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t,
                const std::string&) override {
    ++values_;
  }
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                       YAML::EmitterStyle::value) override {
    ++values_;
  }
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                  YAML::EmitterStyle::value) override {
    ++values_;
  }
  void OnMapEnd() override {}

 private:
  int start_ = -1;
  int values_ = 0;
};

class Converter {
 public:
  Converter(std::string origin, bool is_file, const KeyAliases& aliases)
      : origin_(std::move(origin)), is_file_(is_file), aliases_(&aliases) {}

  /// Fills a value that has its key and path.
  void parse(std::string text, YamlValue& value) {
    value.where = origin_;
    // yaml-cpp ends no line at a lone carriage return, so a comment would swallow the file.
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    try {
      if (ValueCounter::has_too_many_values(text)) refuse_size();
      std::vector<YAML::Node> documents = YAML::LoadAll(text);
      std::erase_if(documents, [](const YAML::Node& node) { return node.IsNull(); });
      if (documents.size() > 1) {
        throw UserError("{}: a second YAML document; keep one", place(documents[1].Mark()));
      }
      if (!documents.empty()) fill(value, documents[0], 0);
    } catch (const YAML::DeepRecursion&) {
      refuse_size();
    } catch (const YAML::Exception& error) {
      throw UserError("{}: this is not YAML: {}{}", place(error.mark), error.msg,
                      yaml_advice(text));
    }
  }

 private:
  std::string place(const YAML::Mark& mark) const {
    return is_file_ && !mark.is_null() ? fmt::format("{}:{}", origin_, mark.line + 1) : origin_;
  }

  [[noreturn]] void refuse_size() const {
    throw UserError("{}: the limits are {} values, {} levels and {} keys in a mapping", origin_,
                    kMaxValues, kMaxDepth, kMaxKeys);
  }

  /// Names go on into reports and stored files, which hold only UTF-8.
  std::string utf8_scalar(const YAML::Node& node) const try {
    std::ignore = nlohmann::json(node.Scalar()).dump();
    return node.Scalar();
  } catch (const nlohmann::json::type_error&) {
    throw UserError("{}: this is not UTF-8 text; save the file as UTF-8", place(node.Mark()));
  }

  void fill(YamlValue& value, const YAML::Node& node, int depth) {
    if (++count_ > kMaxValues || depth > kMaxDepth || (node.IsMap() && node.size() > kMaxKeys)) {
      refuse_size();
    }
    if (node.IsScalar()) {
      value.kind = Kind::Scalar;
      value.scalar = utf8_scalar(node);
    } else if (node.IsSequence()) {
      value.kind = Kind::List;
      for (const YAML::Node& item : node) {
        YamlValue child{.path = child_path(value, std::to_string(value.children.size())),
                        .where = place(item.Mark())};
        fill(child, item, depth + 1);
        value.children.push_back(std::move(child));
      }
    } else if (node.IsMap()) {
      value.kind = Kind::Map;
      fill_map(value, node, depth);
    }
  }

  void fill_map(YamlValue& map, const YAML::Node& node, int depth) {
    for (const auto& entry : node) {
      const std::string key = canonical_key(entry.first.Scalar(), *aliases_);
      if (key == "<<") continue;
      YamlValue child{.key = key, .path = child_path(map, key), .where = place(entry.first.Mark())};
      fill(child, entry.second, depth + 1);
      merge(map, {.kind = Kind::Map, .children = {std::move(child)}}, Conflict::Refuse);
    }
    const YAML::Node bases = node["<<"];
    if (bases && bases.IsSequence()) {
      for (const YAML::Node& base : bases) inherit(map, base, depth);
    } else if (bases) {
      inherit(map, bases, depth);
    }
  }

  void inherit(YamlValue& map, const YAML::Node& node, int depth) {
    YamlValue base{.path = map.path, .where = map.where};
    fill(base, node, depth + 1);
    if (base.kind != Kind::Map) throw UserError("{}", base.message("<< must name a mapping"));
    for (YamlValue& child : base.children) {
      if (!find_child(map, child.key)) map.children.push_back(std::move(child));
    }
  }

  std::string origin_;
  bool is_file_;
  const KeyAliases* aliases_;
  int count_ = 0;
};

YamlValue& descend(YamlValue& parent, const std::string& step, const std::string& where) {
  const std::optional<std::int64_t> position = parse_integer(step);
  if (parent.kind == Kind::Null) parent.kind = position ? Kind::List : Kind::Map;
  const YamlValue fresh{.path = child_path(parent, step), .where = where};
  if (parent.kind == Kind::Scalar) throw UserError("{}: {} has no keys", where, parent.path);
  if (parent.kind == Kind::Map) {
    if (YamlValue* child = find_child(parent, step)) return *child;
    parent.children.push_back(fresh);
    parent.children.back().key = step;
    return parent.children.back();
  }
  if (!position || *position < 0 || *position > std::ssize(parent.children)) {
    throw UserError("{}: {} is a list; name a position from 0 to {}, which appends", where,
                    parent.path, parent.children.size());
  }
  if (*position == std::ssize(parent.children)) parent.children.push_back(fresh);
  return parent.children[*position];
}

}  // namespace

const YamlValue* YamlValue::find(std::string_view name) const {
  const auto found = std::ranges::find(children, name, &YamlValue::key);
  return found == children.end() || found->kind == Kind::Null ? nullptr : &*found;
}

std::string YamlValue::message(std::string_view text) const {
  return fmt::format("{}: {}{}{}", where, path, path.empty() ? "" : ": ", text);
}

const std::string& YamlValue::text() const {
  if (kind != Kind::Scalar) throw UserError("{}", message("expected a single value"));
  return scalar;
}

int YamlValue::integer(int minimum) const {
  const std::optional<std::int64_t> number = parse_integer(text());
  if (number > std::numeric_limits<int>::max()) {
    throw UserError("{}", message(scalar + " is too large"));
  }
  if (!number || *number < minimum) {
    throw UserError("{}", message(fmt::format("expected a whole number of at least {}, not '{}'",
                                              minimum, scalar)));
  }
  return static_cast<int>(*number);
}

bool YamlValue::boolean() const {
  const std::string word = normalized(text());
  bool truth = word == "1";
  if (truth || word == "0" || YAML::convert<bool>::decode(YAML::Node(word), truth)) return truth;
  throw UserError("{}", message("expected true or false, not '" + scalar + "'"));
}

const std::vector<YamlValue>& YamlValue::list() const {
  if (kind != Kind::List) throw UserError("{}", message("expected a list"));
  return children;
}

std::string yaml_advice(const std::string& text) {
  constexpr std::pair<const char*, const char*> kSlips[] = {
      {"```", "; remove the lines of ```"},
      {"\n\t", "; indent with spaces, not tabs"},
      {"\u00a0", "; replace its no-break spaces with plain ones"}};
  for (const auto& [mark, advice] : kSlips) {
    if (text.find(mark) != std::string::npos) return advice;
  }
  return "";
}

YamlValue parse_yaml(const std::string& text, const std::string& origin,
                     const KeyAliases& aliases) {
  YamlValue root;
  Converter(origin, true, aliases).parse(text, root);
  return root;
}

void set_value(YamlValue& root, std::string_view dotted_key, const std::string& text,
               const std::string& where, const KeyAliases& aliases) {
  YamlValue* target = &root;
  for (const std::string& step : split(dotted_key, ".")) {
    target = &descend(*target, canonical_key(step, aliases), where);
  }
  YamlValue value{.key = target->key, .path = target->path};
  Converter(where, false, aliases).parse(text, value);
  merge(*target, std::move(value), Conflict::Replace);
}

}  // namespace synapse::arch
