// SPDX-License-Identifier: Apache-2.0
#include "api/rules/field.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/meta/errors.h"
#include "resources/admission/lookup.h"
#include "resources/admission/plugins.h"

namespace keelson::resources {
namespace {

using core::v1::Namespace;

// Controllers look for this cause, and stop trying.
absl::Status TerminatingError(const AdmissionRequest& request, const Object& object) {
  const std::string& name = request.call.namespace_;
  meta::v1::Status status = ToApiStatus(Refuse(
      request, object,
      Cat("unable to create new content in namespace ", name, " because it is being terminated")));
  meta::v1::StatusCause& cause = *status.mutable_details()->add_causes();
  cause.set_reason("NamespaceTerminating");
  cause.set_message(Cat("namespace ", name, " is being terminated"));
  cause.set_field("metadata.namespace");
  return FromApiStatus(status);
}

class NamespaceLifecyclePlugin final : public Admission {
 public:
  explicit NamespaceLifecyclePlugin(const Catalog& catalog)
      : namespaces_(catalog.Find<Namespace>()) {}

  absl::Status Mutate(const AdmissionRequest& request, Object& object) override {
    const std::string& name = request.call.namespace_;
    // An access review must not tell whether a namespace exists.
    if (name.empty() || request.resource.group == "authorization.k8s.io") return absl::OkStatus();
    return namespaces_.WithNamed(request.call.ctx, name, [&](const std::vector<Object>& found) {
      if (found.empty()) return NotFoundError({"", "namespaces"}, name);
      const bool refused = request.operation == AdmissionRequest::kCreate &&
                           found[0].As<Namespace>().status().phase() == "Terminating";
      return refused ? TerminatingError(request, object) : absl::OkStatus();
    });
  }

  absl::Status Validate(const AdmissionRequest& request, const Object* /*object*/) override {
    if (request.operation == AdmissionRequest::kDelete && IsFor(request, "namespaces") &&
        rules::IsAnyOf(request.old->metadata().name(), {"default", "kube-system", "kube-public"})) {
      return Refuse(request, *request.old, "this namespace may not be deleted");
    }
    return absl::OkStatus();
  }

 private:
  Lookup namespaces_;
};

}  // namespace

std::shared_ptr<Admission> NamespaceLifecycle(const Catalog& catalog) {
  return std::make_shared<NamespaceLifecyclePlugin>(catalog);
}

}  // namespace keelson::resources
