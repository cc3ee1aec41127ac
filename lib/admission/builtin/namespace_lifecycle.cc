// SPDX-License-Identifier: Apache-2.0
#include "base/strings.h"
#include "keelson/admission/builtin.h"
#include "keelson/admission/plugin.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/rules/field.h"
#include "keelson/server/stores.h"

namespace keelson::admission {
namespace {

using core::v1::Namespace;

// What a request was allowed in one namespace, it may not do in the next of that name.
absl::Status CheckSameNamespace(const rest::Call& call, const Store::Standing& standing) {
  if (call.namespace_identity.value_or(standing.created) == standing.created)
    return absl::OkStatus();
  if (standing.created == 0 || call.namespace_identity == 0)
    return NotFoundError({"", "namespaces"}, call.namespace_);
  return ConflictError({"", "namespaces"}, call.namespace_,
                       "it was deleted and made again while the request was under way");
}

absl::StatusOr<Storage::Guard> GuardOfNamespace(Store& namespaces, const rest::Call& call,
                                                const GroupResource& resource, const Object& object,
                                                bool creating, bool fresh) {
  return GuardOf(call.ctx, namespaces, call.namespace_, fresh,
                 [&](const Store::Standing& standing) -> absl::Status {
                   if (standing.created == 0)
                     return NotFoundError({"", "namespaces"}, call.namespace_);
                   KEELSON_RETURN_IF_ERROR(CheckSameNamespace(call, standing));
                   return creating && standing.deleting
                              ? NamespaceTerminatingError(resource, object.metadata(),
                                                          call.namespace_)
                              : absl::OkStatus();
                 });
}

// An access review must not tell whether a namespace exists.
bool IsBoundToNamespace(const AdmissionRequest& request) {
  return !request.call.namespace_.empty() && request.resource.group != "authorization.k8s.io";
}

class NamespaceLifecyclePlugin final : public Admission {
 public:
  explicit NamespaceLifecyclePlugin(std::shared_ptr<Store> namespaces)
      : namespaces_(std::move(namespaces)) {}

  absl::Status Mutate(const AdmissionRequest& request, Object& object) override {
    if (!IsBoundToNamespace(request)) return absl::OkStatus();
    const bool creating = request.operation == AdmissionRequest::kCreate;
    return GuardOfNamespace(*namespaces_, request.call, request.resource, object, creating,
                            /*fresh=*/false)
        .status();
  }

  absl::Status Validate(const AdmissionRequest& request, const Object* /*object*/) override {
    if (request.operation != AdmissionRequest::kDelete) return absl::OkStatus();
    if (IsFor(request, "namespaces") &&
        rules::IsAnyOf(request.old->metadata().name(), {"default", "kube-system", "kube-public"})) {
      return Refuse(request, *request.old, "this namespace may not be deleted");
    }
    if (!IsBoundToNamespace(request)) return absl::OkStatus();
    const rest::Call& call = request.call;
    return GuardOf(
               call.ctx, *namespaces_, call.namespace_, /*fresh=*/false,
               [&](const Store::Standing& standing) { return CheckSameNamespace(call, standing); })
        .status();
  }

 private:
  const std::shared_ptr<Store> namespaces_;
};

// Of one that is missing or terminating, another server may know better.
absl::StatusOr<std::int64_t> IdentityOf(const Context& ctx, Store& namespaces,
                                        const std::string& name) {
  KEELSON_ASSIGN_OR_RETURN(Store::Standing standing,
                           namespaces.StandingOf(ctx, name, /*fresh=*/false));
  if (standing.created == 0 || standing.deleting) {
    KEELSON_ASSIGN_OR_RETURN(standing, namespaces.StandingOf(ctx, name, /*fresh=*/true));
  }
  return standing.created;
}

absl::StatusOr<std::shared_ptr<Admission>> MakeNamespaceLifecycle(Assembly& assembly) {
  KEELSON_ASSIGN_OR_RETURN(const std::shared_ptr<Store> namespaces,
                           assembly.FindStore<Namespace>());
  assembly.api.identify_namespace = [namespaces](const Context& ctx, const std::string& name) {
    return IdentityOf(ctx, *namespaces, name);
  };
  // Admission refuses early. This holds at the instant of the write, on every server.
  assembly.registry.shared_rules().namespace_anchor =
      [weak = std::weak_ptr(namespaces)](const rest::Call& call, const GroupResource& resource,
                                         const Object& object,
                                         bool fresh) -> absl::StatusOr<Storage::Guard> {
    const std::shared_ptr<Store> store = weak.lock();
    if (store == nullptr) return ServerStoppedError();
    return GuardOfNamespace(*store, call, resource, object, /*creating=*/true, fresh);
  };
  return std::make_shared<NamespaceLifecyclePlugin>(namespaces);
}

}  // namespace

Extension NamespaceLifecycle() { return Plugin("NamespaceLifecycle", MakeNamespaceLifecycle); }

}  // namespace keelson::admission
