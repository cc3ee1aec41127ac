// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/cel/admission.h"
#include "keelson/cel/authorizer.h"

namespace keelson::cel {
namespace {

Type RequestType() {
  const Type text = Type::String();
  const Type kind = Type::Object("kubernetes.GroupVersionKind",
                                 {{"group", text}, {"version", text}, {"kind", text}});
  const Type resource = Type::Object("kubernetes.GroupVersionResource",
                                     {{"group", text}, {"version", text}, {"resource", text}});
  const Type user =
      Type::Object("kubernetes.UserInfo", {{"username", text},
                                           {"uid", text},
                                           {"groups", Type::List(text)},
                                           {"extra", Type::Map(text, Type::List(text))}});
  return Type::Object("kubernetes.AdmissionRequest", {{"kind", kind},
                                                      {"resource", resource},
                                                      {"subResource", text},
                                                      {"requestKind", kind},
                                                      {"requestResource", resource},
                                                      {"requestSubResource", text},
                                                      {"name", text},
                                                      {"namespace", text},
                                                      {"operation", text},
                                                      {"userInfo", user},
                                                      {"dryRun", Type::Bool()},
                                                      {"options", Type::Dyn()}});
}

Type NamespaceType() {
  const Type text = Type::String();
  const Type metadata =
      Type::Object("kubernetes.NamespaceMetadata", {{"name", text},
                                                    {"generateName", text},
                                                    {"namespace", text},
                                                    {"labels", Type::Map(text, text)},
                                                    {"annotations", Type::Map(text, text)},
                                                    {"UID", text},
                                                    {"creationTimestamp", Type::Timestamp()},
                                                    {"deletionGracePeriodSeconds", Type::Int()},
                                                    {"deletionTimestamp", Type::Timestamp()},
                                                    {"generation", Type::Int()},
                                                    {"resourceVersion", text},
                                                    {"finalizers", Type::List(text)}});
  const Type condition =
      Type::Object("kubernetes.NamespaceCondition", {{"status", text},
                                                     {"type", text},
                                                     {"lastTransitionTime", Type::Timestamp()},
                                                     {"message", text},
                                                     {"reason", text}});
  return Type::Object(
      "kubernetes.Namespace",
      {{"metadata", metadata},
       {"spec", Type::Object("kubernetes.NamespaceSpec", {{"finalizers", Type::List(text)}})},
       {"status", Type::Object("kubernetes.NamespaceStatus",
                               {{"conditions", Type::List(condition)}, {"phase", text}})}});
}

}  // namespace

Declarations DeclareAdmissionVariables(bool with_params) {
  static const Declarations kAlways = {
      {"object", Type::Dyn()},          {"oldObject", Type::Dyn()},
      {"request", RequestType()},       {"namespaceObject", NamespaceType()},
      {"authorizer", AuthorizerType()}, {"authorizer.requestResource", ResourceCheckType()}};
  Declarations declared = kAlways;
  if (with_params) declared.emplace("params", Type::Dyn());
  return declared;
}

absl::StatusOr<Program> CompileExpression(std::string_view expression,
                                          const Declarations& declarations,
                                          std::initializer_list<Type> results) {
  absl::StatusOr<Program> program = Program::Compile(expression, declarations);
  if (!program.ok()) {
    return absl::InvalidArgumentError(Cat("compilation failed: ", program.status().message()));
  }
  if (results.size() == 0 || std::ranges::count(results, program->type()) > 0) return program;
  std::vector<std::string> names;
  for (const Type& type : results) names.push_back(type.ToString());
  return absl::InvalidArgumentError(Cat("must evaluate to ", absl::StrJoin(names, " or "),
                                        " but got ", program->type().ToString()));
}

}  // namespace keelson::cel
