// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/cel/admission.h"

namespace keelson::cel {
namespace {

// As in Kubernetes, a variable keeps only a type that JSON-like data can have.
Type TypeOfVariable(const Type& result, int levels = 8) {
  using TypeKind = Type::Kind;
  if (levels == 0) return Type::Dyn();
  const auto inner = [&](std::size_t i) {
    return TypeOfVariable(result.parameters()[i], levels - 1);
  };
  if (result.kind() == TypeKind::kList) return Type::List(inner(0));
  if (result.kind() == TypeKind::kMap) return Type::Map(inner(0), inner(1));
  return result.kind() <= TypeKind::kDuration ? Type(result.kind()) : Type::Dyn();
}

bool IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

}  // namespace

PolicyCompiler::PolicyCompiler(bool has_params, bool has_variables)
    : declarations_(DeclareAdmissionVariables(has_params)), has_variables_(has_variables) {}

// It declares only the variables whose names occur, or a policy's cost would be quadratic in them.
Declarations PolicyCompiler::DeclarationsFor(std::string_view expression) const {
  Declarations declared = declarations_;
  if (!has_variables_) return declared;
  Type::Fields named;
  while (!expression.empty()) {
    const auto size = static_cast<std::size_t>(
        std::ranges::find_if_not(expression, IsNameCharacter) - expression.begin());
    const auto found = variables_.find(ToAbsl(expression.substr(0, size)));
    if (found != variables_.end()) named[found->first] = {found->first, found->second};
    expression.remove_prefix(std::min(size + 1, expression.size()));
  }
  declared.emplace("variables", Type::Record("kubernetes.variables", std::move(named)));
  return declared;
}

absl::StatusOr<Program> PolicyCompiler::AddVariable(const std::string& name,
                                                    std::string_view expression) {
  absl::StatusOr<Program> program = CompileExpression(expression, DeclarationsFor(expression), {});
  variables_[name] = program.ok() ? TypeOfVariable(program->type()) : Type::Dyn();
  return program;
}

absl::StatusOr<Program> PolicyCompiler::CompileValidation(std::string_view expression) const {
  return CompileExpression(expression, DeclarationsFor(expression), {Type::Bool()});
}

absl::StatusOr<Program> PolicyCompiler::CompileMessage(std::string_view expression) const {
  Declarations declared = DeclarationsFor(expression);
  std::erase_if(declared, [](const auto& entry) { return entry.first.starts_with("authorizer"); });
  return CompileExpression(expression, declared, {Type::String()});
}

absl::StatusOr<Program> PolicyCompiler::CompileAnnotation(std::string_view expression) const {
  return CompileExpression(expression, DeclarationsFor(expression), {Type::String(), Type::Null()});
}

}  // namespace keelson::cel
