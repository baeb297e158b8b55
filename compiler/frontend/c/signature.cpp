#include "compiler/frontend/c/signature.h"

#include <clang-c/Index.h>
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "compiler/frontend/c/program.h"
#include "compiler/frontend/mlir/input/view.h"
#include "support/text.h"

namespace synapse::frontend::c {
namespace {

using Size = std::function<std::int64_t(const std::map<int, std::int64_t>&)>;

std::string text_of(CXString text) {
  std::string copy = clang_getCString(text);
  clang_disposeString(text);
  return copy;
}

std::vector<CXCursor> children_of(CXCursor parent) {
  std::vector<CXCursor> children;
  const auto visit = [](CXCursor child, CXCursor, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(child);
    return CXChildVisit_Continue;
  };
  clang_visitChildren(parent, visit, &children);
  return children;
}

std::string place_of(CXCursor cursor) {
  CXFile file = nullptr;
  unsigned line = 0;
  clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, &line, nullptr, nullptr);
  return fmt::format("{}:{}", text_of(clang_getFileName(file)), line);
}

void find_definitions(CXCursor scope, CXFile file, std::vector<CXCursor>& found) {
  for (const CXCursor child : children_of(scope)) {
    CXFile own = nullptr;
    clang_getExpansionLocation(clang_getCursorLocation(child), &own, nullptr, nullptr, nullptr);
    if (clang_Location_isInSystemHeader(clang_getCursorLocation(child)) != 0 ||
        (file != nullptr && clang_File_isEqual(own, file) == 0))
      continue;
    if (child.kind == CXCursor_Namespace || child.kind == CXCursor_LinkageSpec)
      find_definitions(child, file, found);
    if (child.kind == CXCursor_FunctionDecl && clang_isCursorDefinition(child) != 0)
      found.push_back(child);
  }
}

bool mentions(CXCursor code, CXCursor function) {
  if (code.kind == CXCursor_DeclRefExpr)
    return clang_equalCursors(clang_getCursorDefinition(clang_getCursorReferenced(code)),
                              function) != 0;
  return std::ranges::any_of(children_of(code),
                             [&](CXCursor child) { return mentions(child, function); });
}

bool is_array(CXType type) {
  return type.kind == CXType_ConstantArray || type.kind == CXType_VariableArray ||
         type.kind == CXType_IncompleteArray;
}

bool is_unsigned(CXType type) {
  const CXTypeKind kind = clang_getCanonicalType(type).kind;
  return kind >= CXType_Bool && kind <= CXType_UInt128;
}

/// Sizes that are not constant are unknown.
std::optional<Layout> layout_of(CXType written) {
  const CXType type = clang_getCanonicalType(written);
  const std::int64_t bytes = clang_Type_getSizeOf(type);
  if (is_array(type) || type.kind == CXType_Complex) {
    std::optional<Layout> layout = layout_of(clang_getElementType(type));
    if (layout)
      layout->shape.insert(layout->shape.begin(), is_array(type) ? clang_getArraySize(type) : 2);
    return layout;
  }
  if (type.kind == CXType_Float) return Layout{ir::Type::F32};
  if (type.kind == CXType_Double) return Layout{ir::Type::F64};
  if (type.kind == CXType_Float16 || type.kind == CXType_Half) return Layout{ir::Type::F16};
  if (type.kind == CXType_BFloat16) return Layout{ir::Type::BF16};
  if (((type.kind >= CXType_Bool && type.kind <= CXType_LongLong) || type.kind == CXType_Enum) &&
      bytes <= 8)
    return Layout{integer_type(static_cast<int>(bytes)), {}, is_unsigned(type)};
  if (type.kind != CXType_Record || bytes < 1) return std::nullopt;
  std::vector<Layout> members;
  const auto visit = [](CXCursor field, CXClientData list) {
    // A pointer leaves the struct with no one type. It is refused only if the kernel follows it.
    static_cast<std::vector<Layout>*>(list)->push_back(
        layout_of(clang_getCursorType(field)).value_or(Layout{}));
    return CXVisit_Continue;
  };
  clang_Type_visitFields(type, visit, &members);
  return struct_layout(members, bytes, clang_Type_getAlignOf(type));
}

Size size_of(CXCursor expression, CXCursor function) {
  if (const std::unique_ptr<void, void (*)(CXEvalResult)> constant{
          clang_Cursor_Evaluate(expression), clang_EvalResult_dispose})
    return [value = clang_EvalResult_getAsLongLong(constant.get())](const auto&) { return value; };
  const std::string place = place_of(expression);
  for (int at = 0;
       expression.kind == CXCursor_DeclRefExpr && at < clang_Cursor_getNumArguments(function);
       ++at) {
    if (clang_equalCursors(clang_getCursorReferenced(expression),
                           clang_Cursor_getArgument(function, at)) == 0)
      continue;
    return [=, name = text_of(clang_getCursorSpelling(expression))](
               const std::map<int, std::int64_t>& values) {
      if (!values.contains(at))
        throw UserError("{}: {} sets the size of an array; give it with --in {}=VALUE", place, name,
                        at);
      return values.at(at);
    };
  }
  const std::vector<CXCursor> parts = children_of(expression);
  if (parts.size() == 1 && expression.kind != CXCursor_UnaryOperator)
    return size_of(parts[0], function);
  const CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(expression);
  if (!llvm::is_contained(
          {CXBinaryOperator_Add, CXBinaryOperator_Sub, CXBinaryOperator_Mul, CXBinaryOperator_Div},
          kind))
    throw UserError(
        "{}: the size of a parameter may use only numbers, other parameters and + - * /", place);
  return [kind, left = size_of(parts[0], function),
          right = size_of(parts[1], function)](const auto& values) {
    const auto within = [](std::int64_t value) {
      return std::clamp<std::int64_t>(value, INT32_MIN, INT32_MAX);
    };
    const std::int64_t a = within(left(values));
    const std::int64_t b = within(right(values));
    if (kind == CXBinaryOperator_Div) return b == 0 ? 0 : a / b;
    return kind == CXBinaryOperator_Mul ? a * b : a + (kind == CXBinaryOperator_Add ? b : -b);
  };
}

Declared declared(CXCursor parameter, CXCursor function) {
  Declared made{text_of(clang_getCursorSpelling(parameter))};
  CXType type = clang_getCanonicalType(clang_getCursorType(parameter));
  const CXTypeKind kind = type.kind;
  made.is_pointer = is_array(type) || kind == CXType_Pointer || kind == CXType_LValueReference;
  if (made.is_pointer && !is_array(type)) type = clang_getCanonicalType(clang_getPointeeType(type));
  made.layout = layout_of(type);
  made.points_to_struct = kind == CXType_Pointer && type.kind == CXType_Record;
  if (kind == CXType_Pointer && type.kind == CXType_Void) return made;
  if (!made.layout || (!made.is_pointer && (kind == CXType_Record || kind == CXType_Complex))) {
    throw UserError(
        "{}: {} is {}; a kernel takes numbers, and pointers to numbers, arrays or structs",
        place_of(parameter), made.name,
        text_of(clang_getTypeSpelling(clang_getCursorType(parameter))));
  }
  if (kind == CXType_Pointer)
    made.layout->shape.insert(made.layout->shape.begin(), Layout::kUnknown);
  // Clang lists the sizes that are written from the innermost on.
  std::vector<CXCursor> sizes = children_of(parameter);
  std::erase_if(sizes, [](CXCursor child) { return clang_isExpression(child.kind) == 0; });
  for (std::size_t dim = kind == CXType_Pointer ? 1 : 0; is_array(type) && !sizes.empty(); ++dim) {
    if (type.kind == CXType_VariableArray)
      made.variable_sizes[dim] = size_of(sizes.back(), function);
    if (type.kind != CXType_IncompleteArray) sizes.pop_back();
    type = clang_getElementType(type);
  }
  return made;
}

}  // namespace

std::size_t choose_function(const std::string& path, const std::string& function,
                            const std::vector<std::string>& names, const std::vector<bool>& used) {
  if (names.empty()) throw UserError("{} defines no function", path);
  std::vector<std::size_t> candidates;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (function.empty() ? !used[at] && (names[at] != "main" || names.size() == 1)
                         : names[at] == function)
      candidates.push_back(at);
  }
  if (function.empty() && candidates.size() > 1)
    std::erase_if(candidates, [&](std::size_t at) { return !names[at].starts_with("kernel"); });
  if (candidates.size() == 1) return candidates[0];
  if (function.empty())
    throw UserError("{}: choose a function with --function: {}", path, fmt::join(names, ", "));
  if (candidates.empty())
    throw UserError("{}: there is no function {}; {}", path, function, suggest(function, names));
  throw UserError(
      "{}: {} is overloaded; call the one that you want from a function of another name", path,
      function);
}

Signature read_signature(const std::string& path, const std::string& function,
                         const BuildOptions& options) {
  const std::vector<std::string> flags = language_flags(path, options);
  std::vector<const char*> words;
  words.reserve(flags.size());
  for (const std::string& flag : flags) words.push_back(flag.c_str());
  const std::unique_ptr<void, void (*)(CXIndex)> index(clang_createIndex(0, 0), clang_disposeIndex);
  // Its own handlers of crashes would outlive this call.
  clang_toggleCrashRecovery(0);
  const std::string file = path.starts_with('-') || path.starts_with('@') ? "./" + path : path;
  const std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)> unit(
      clang_parseTranslationUnit(index.get(), file.c_str(), words.data(),
                                 static_cast<int>(words.size()), nullptr, 0, 0),
      clang_disposeTranslationUnit);
  if (!unit) throw UserError("Clang cannot read {}", path);

  std::vector<CXCursor> functions;
  find_definitions(clang_getTranslationUnitCursor(unit.get()),
                   function.empty() ? clang_getFile(unit.get(), file.c_str()) : nullptr, functions);
  std::vector<std::string> names;
  names.reserve(functions.size());
  for (const CXCursor each : functions) names.push_back(text_of(clang_getCursorSpelling(each)));
  std::vector<bool> used(functions.size());
  for (std::size_t at = 0; function.empty() && at < functions.size(); ++at) {
    for (std::size_t user = 0; user < functions.size() && !used[at]; ++user)
      used[at] = user != at && names[user] != "main" && mentions(functions[user], functions[at]);
  }
  const std::size_t chosen = choose_function(path, function, names, used);
  const CXCursor cursor = functions[chosen];
  const CXType result = clang_getCanonicalType(clang_getCursorResultType(cursor));
  Signature signature{
      names[chosen],       text_of(clang_Cursor_getMangling(cursor)),
      place_of(cursor),    {},
      is_unsigned(result), result.kind == CXType_Record || result.kind == CXType_Complex};
  for (int at = 0; at < clang_Cursor_getNumArguments(cursor); ++at)
    signature.parameters.push_back(declared(clang_Cursor_getArgument(cursor, at), cursor));
  return signature;
}

}  // namespace synapse::frontend::c
