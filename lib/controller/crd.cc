// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/crd.h"

#include <utility>

#include "base/retry_pauses.h"
#include "base/strings.h"
#include "keelson/client/api.h"

namespace keelson {
namespace {

Kind DefinitionKind() {
  return {.gvk = {"apiextensions.k8s.io", "v1", "CustomResourceDefinition"},
          .plural = "customresourcedefinitions",
          .namespaced = false};
}

// Whether the server answers for the objects of `crd`, which is as the server has it.
absl::StatusOr<bool> IsServed(const Context& ctx, const Client& client, const Unstructured& crd) {
  const auto refuse = [&](std::string_view why) {
    return absl::FailedPreconditionError(Cat(crd.metadata().name(), " cannot be served: ", why));
  };
  if (crd.metadata().has_deletion_timestamp()) return refuse("it is being deleted");
  bool established = false;
  for (const Value& condition : crd["status"]["conditions"].as_array()) {
    const std::string& type = condition["type"].as_string();
    const std::string& status = condition["status"].as_string();
    if (type == "NamesAccepted" && status == "False")
      return refuse(condition["message"].as_string());
    established = established || (type == "Established" && status == "True");
  }
  if (!established) return false;

  const Value& spec = crd["spec"];
  // The webhook may be this very program, which has yet to serve it.
  const bool converts = spec["conversion"]["strategy"] == "Webhook";
  for (const Value& version : spec["versions"].as_array()) {
    if (!version["served"].as_bool() || (converts && !version["storage"].as_bool())) continue;
    const Kind kind{.gvk = {spec["group"].as_string(), version["name"].as_string(),
                            spec["names"]["kind"].as_string()},
                    .plural = spec["names"]["plural"].as_string(),
                    .namespaced = spec["scope"].as_string() == "Namespaced"};
    const absl::Status listed = ObjectApi(client, kind).ListPage(ctx, {.page_size = 1}).status();
    if (IsNotFound(listed)) return false;
    // Whoever installs a definition need not be allowed to read its objects.
    if (!IsForbidden(listed) && (!converts || ctx.done())) KEELSON_RETURN_IF_ERROR(listed);
  }
  return true;
}

}  // namespace

absl::StatusOr<Unstructured> MakeCrd(const Kind& kind, const CrdOptions& options) {
  if (kind.prototype == nullptr) {
    return absl::InvalidArgumentError(Cat(Quote(kind.gvk.kind), " has no message to describe"));
  }
  return DefinitionManifest(kind, *kind.prototype->GetDescriptor(), options);
}

absl::Status InstallCrd(const Context& ctx, const Client& client, const Unstructured& crd) {
  const Context bounded = ctx.WithTimeout(client.options().timeout);
  const std::string& name = crd.metadata().name();
  const Api<Unstructured> definitions(client, DefinitionKind());
  KEELSON_ASSIGN_OR_RETURN(Unstructured stored, definitions.Apply(bounded, crd, {.force = true}));
  for (RetryPauses pauses({absl::Milliseconds(1), absl::Seconds(1)});;) {
    KEELSON_ASSIGN_OR_RETURN(const bool served, IsServed(bounded, client, stored));
    if (served) return absl::OkStatus();
    if (const absl::Status ended = pauses.Sleep(bounded); !ended.ok()) {
      return {ended.code(), Cat(name, " is not served yet: ", ended.message())};
    }
    KEELSON_ASSIGN_OR_RETURN(stored, definitions.Get(bounded, name));
  }
}

}  // namespace keelson
