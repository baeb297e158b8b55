#pragma once

#include <functional>
#include <string>

#include "compiler/schedule/ast.h"

// Writes an AST as C.
namespace synapse::poly {

/// Indented lines of C.
class CodeWriter {
 public:
  void line(const std::string& text);
  void open(const std::string& head = "");
  void close(int count = 1);
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  int depth_ = 0;
};

/// Writes a node itself and returns true, or returns false to have it written as usual.
using AstHook = std::function<bool(const Ast&)>;
void write_ast(const Ast& ast, CodeWriter& out, const std::string& index_type, const AstHook& hook);

/// With each statement as a call.
std::string to_c(const Ast& ast);

/// Text that is safe on one line of a comment.
std::string comment_text(std::string text);

}  // namespace synapse::poly
