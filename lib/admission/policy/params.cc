// SPDX-License-Identifier: Apache-2.0
#include "admission/policy/params.h"

#include <utility>

#include "base/strings.h"
#include "keelson/admission/plugin.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"

namespace keelson::admission {
namespace {

namespace registration = admissionregistration::v1;

absl::StatusOr<ObjectKey> PlaceOfParams(const Subject& subject, const Kind& resource,
                                        ObjectKey key) {
  if (!resource.namespaced) {
    if (key.namespace_.empty()) return key;
    return absl::InvalidArgumentError(
        "paramRef.namespace must not be provided for a cluster-scoped `paramKind`");
  }
  if (key.namespace_.empty()) key.namespace_ = subject.namespace_name();
  if (!key.namespace_.empty()) return key;
  return absl::InvalidArgumentError(
      "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources");
}

// A kind that is not served may come to be any resource of its group.
GroupVersionResource ResourceOfParams(const AdmissionRequest& request,
                                      const registration::ParamKind& named) {
  const GroupVersionKind gvk = GroupVersionKind::From(named.api_version(), named.kind());
  const Kind* served = request.origin->FindResource(gvk);
  return {gvk.group, gvk.version, served != nullptr ? served->plural : "*"};
}

absl::Status RequireAccess(const AdmissionRequest& request, const Object& object,
                           const Access& access, const FieldPath& field, std::string_view what) {
  const User& user = request.call.user;
  if (IsInGroup(user, kMastersGroup) ||
      request.origin->Authorize(user, access).verdict == Decision::kAllow) {
    return absl::OkStatus();
  }
  FieldErrors errors;
  errors.Forbidden(field, Cat("user ", Quote(user.name), " must have ", Quote(access.verb),
                              " permission on ", what));
  return InvalidError(object.gvk().group_kind(), object.metadata().name(), errors);
}

absl::Status CheckAccessToParamKind(const AdmissionRequest& request, const Object& object) {
  const PolicySpec& spec = object.As<StoredPolicy>().spec();
  const registration::ParamKind& kind = spec.param_kind();
  if (!spec.has_param_kind() ||
      (request.old != nullptr &&
       Equal(kind, request.old->As<StoredPolicy>().spec().param_kind()))) {
    return absl::OkStatus();
  }
  return RequireAccess(
      request, object,
      {.verb = "get", .resource = ResourceOfParams(request, kind), .namespace_ = "*", .name = "*"},
      "spec.paramKind",
      Cat("all objects of the referenced paramKind (kind=", kind.kind(),
          ", apiVersion=", kind.api_version(), ")"));
}

absl::Status CheckAccessToParamRef(const AdmissionRequest& request, const Object& object,
                                   Lookup& policies) {
  const auto& spec = object.As<StoredBinding>().spec();
  if (!spec.has_param_ref()) return absl::OkStatus();
  if (request.old != nullptr) {
    const auto& old = request.old->As<StoredBinding>().spec();
    if (old.policy_name() == spec.policy_name() && Equal(old.param_ref(), spec.param_ref())) {
      return absl::OkStatus();
    }
  }
  Access access = {.verb = spec.param_ref().name().empty() ? "list" : "get",
                   .resource = {"*", "*", "*"},
                   .namespace_ = spec.param_ref().namespace_(),
                   .name = spec.param_ref().name()};
  KEELSON_ASSIGN_OR_RETURN(
      const Lookup::ObjectPtr stored,
      policies.Find(request.call.ctx, {.name = spec.policy_name()}, Lookup::kCurrent));
  const auto* policy = stored ? stored->TryAs<StoredPolicy>() : nullptr;
  if (policy == nullptr || !policy->spec().has_param_kind()) {
    return RequireAccess(
        request, object, access, "spec.paramRef",
        Cat("the object referenced by paramRef in all groups and resources, as no ", "policy ",
            Quote(spec.policy_name()), " gives its kind"));
  }
  access.resource = ResourceOfParams(request, policy->spec().param_kind());
  return RequireAccess(request, object, access, "spec.paramRef",
                       "the object referenced by paramRef");
}

class ParamAccessGuard final : public Admission {
 public:
  explicit ParamAccessGuard(std::shared_ptr<Store> policies) : policies_(std::move(policies)) {}

  absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
    return object == nullptr ? absl::OkStatus() : CheckAccessToParams(request, *object, policies_);
  }

 private:
  Lookup policies_;
};

std::shared_ptr<Admission> MakeParamAccessGuard(Assembly& assembly) {
  const auto policies = assembly.FindStore<StoredPolicy>();
  if (!policies.ok()) return std::make_shared<Admission>();
  return std::make_shared<ParamAccessGuard>(*policies);
}

}  // namespace

absl::StatusOr<const Kind*> FindParamResource(const Subject& subject,
                                              const CompiledPolicy& policy) {
  if (!policy.param_kind) return nullptr;
  if (const Kind* found = subject.request().origin->FindResource(*policy.param_kind)) return found;
  return absl::NotFoundError(Cat("failed to find resource referenced by paramKind: '",
                                 policy.param_kind->ToString(), "'"));
}

absl::StatusOr<std::vector<Value>> CollectParams(const Subject& subject, const Kind* resource,
                                                 const CompiledBinding& binding) {
  if (resource == nullptr || !binding.param_ref) return std::vector<Value>(1);
  const CompiledBinding::ParamRef& ref = *binding.param_ref;
  KEELSON_ASSIGN_OR_RETURN(const ObjectKey key, PlaceOfParams(subject, *resource, ref.key));
  const AdmissionOrigin& origin = *subject.request().origin;
  KEELSON_ASSIGN_OR_RETURN(auto found, origin.Fetch(*resource, key, ref.labels, /*current=*/false));
  if (!found.empty() || !ref.required) return found;
  KEELSON_ASSIGN_OR_RETURN(found, origin.Fetch(*resource, key, ref.labels, /*current=*/true));
  if (!found.empty()) return found;
  return absl::NotFoundError(
      "no params found for policy binding with `Deny` parameterNotFoundAction");
}

absl::Status CheckAccessToParams(const AdmissionRequest& request, const Object& object,
                                 Lookup& policies) {
  if (object.TryAs<StoredPolicy>() != nullptr) {
    return CheckAccessToParamKind(request, object);
  }
  if (object.TryAs<StoredBinding>() != nullptr) {
    return CheckAccessToParamRef(request, object, policies);
  }
  return absl::OkStatus();
}

Extension ParamAccessCheck() { return Plugin("ValidatingAdmissionPolicy", MakeParamAccessGuard); }

}  // namespace keelson::admission
