#include "rtl/declarations.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace synapse::rtl {

SourceFile embedded_file(EmbeddedFiles files, std::string_view name) {
  const auto file = std::ranges::find(files, name, [](auto each) { return each.first; });
  return {std::string(name), std::string(file->second)};
}

SourceFile filled_in(EmbeddedFiles files, const std::string& name, std::string_view marker,
                     const std::string& text) {
  std::string source = embedded_file(files, name + ".in").text;
  return {name, source.replace(source.find(marker), marker.size() + 1, text)};
}

std::string camel_case(std::string_view name) {
  std::string result;
  bool starts_word = true;
  for (char letter : name) {
    if (letter != '_') result += starts_word ? static_cast<char>(std::toupper(letter)) : letter;
    starts_word = letter == '_';
  }
  return result;
}

std::string enumeration(std::string_view name, int bits, const Constants& constants) {
  std::string text = fmt::format("  typedef enum {} {{",
                                 bits == 0 ? "int" : fmt::format("logic [{}:0]", bits - 1));
  for (const auto& [constant, value] : constants) {
    text += fmt::format("\n    {} = {}{},", constant, bits == 0 ? "" : fmt::format("{}'d", bits),
                        value);
  }
  text.pop_back();
  return text + fmt::format("\n  }} {}_e;\n\n", name);
}

}  // namespace synapse::rtl
