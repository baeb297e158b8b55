#include <fmt/ranges.h>

#include "compiler/schedule/nests/affine.h"
#include "compiler/schedule/nests/split.h"
#include "compiler/tilearray/print.h"

namespace synapse::loops {
namespace {

void print(const std::vector<Item>& items, Loops& outer, std::string& text) {
  const std::string indent(2 * outer.size(), ' ');
  for (const Item& item : items) {
    if (const auto* host = std::get_if<HostPart>(&item.content)) {
      text += fmt::format("host {}: {}\n", fmt::join(host->statements, ", "), host->reason);
    } else if (const auto* serial = std::get_if<Serial>(&item.content)) {
      outer.push_back(serial->loop);
      text += fmt::format("{}serial {}\n", indent, describe_loops(outer, outer.size() - 1));
      print(serial->body, outer, text);
      outer.pop_back();
    } else {
      const auto& nest = std::get<Nest>(item.content);
      text += fmt::format("{}nest {}: {}\n", indent, nest.name,
                          describe_loops(nest.loops, nest.shared));
      for (const ir::Statement& statement : nest.statements) {
        text += fmt::format("{}  {}{}{}{}\n", indent, statement.name,
                            statement.source.empty() ? "" : " at ", statement.source,
                            nest.starts_at_zero ? ", whose sum starts at zero" : "");
      }
    }
  }
}

}  // namespace

std::string to_string(const std::vector<Item>& items) {
  std::string text;
  Loops outer;
  print(items, outer, text);
  return text;
}

}  // namespace synapse::loops
