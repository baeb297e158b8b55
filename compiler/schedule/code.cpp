#include "compiler/schedule/code.h"

#include <fmt/format.h>

#include <algorithm>

namespace synapse::poly {

void CodeWriter::line(const std::string& text) {
  text_ += std::string(text.empty() ? 0 : 2 * depth_, ' ') + text + '\n';
}

void CodeWriter::open(const std::string& head) {
  line(head.empty() ? "{" : head + " {");
  ++depth_;
}

void CodeWriter::close(int count) {
  for (; count > 0; --count) {
    --depth_;
    line("}");
  }
}

void write_ast(const Ast& ast, CodeWriter& out, const std::string& index_type,
               const AstHook& hook) {
  if (hook(ast)) return;
  const auto enclose = [&](const std::string& head, const Ast& body) {
    out.open(head);
    write_ast(body, out, index_type, hook);
    out.close();
  };
  switch (ast.kind) {
    case Ast::Kind::For:
      return enclose(fmt::format("for ({0} {1} = {2}; {3}; {1} += {4})", index_type, ast.name,
                                 ast.values[0], ast.values[1], ast.values[2]),
                     ast.children[0]);
    case Ast::Kind::If:
      enclose(fmt::format("if ({})", ast.values[0]), ast.children[0]);
      if (ast.children.size() > 1) enclose("else", ast.children[1]);
      return;
    case Ast::Kind::Let:
      return out.line(fmt::format("const {} {} = {};", index_type, ast.name, ast.values[0]));
    case Ast::Kind::Call:
      return out.line(fmt::format("{}({});", ast.name, fmt::join(ast.values, ", ")));
    case Ast::Kind::Mark:
      out.line("// " + comment_text(ast.name));
      [[fallthrough]];
    case Ast::Kind::Block:
      for (const Ast& child : ast.children) write_ast(child, out, index_type, hook);
  }
}

std::string to_c(const Ast& ast) {
  CodeWriter out;
  write_ast(ast, out, "long", [&](const Ast& node) {
    if (node.parallel) out.line("// parallel");
    return false;
  });
  return out.text();
}

std::string comment_text(std::string text) {
  // A backslash, or the trigraph for one, would carry the comment on to the next line.
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == '\\' || c == '?'; }, ' ');
  return text;
}

}  // namespace synapse::poly
